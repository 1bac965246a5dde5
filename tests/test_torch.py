import pytest

import hopkit as hk

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.host_only


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request):
    return request.param


@pytest.fixture
def g(device):
    return hk.Graph.from_edge_index(torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]], device=device))


def test_a_gradient_is_never_dropped_silently(g, device):
    x = torch.ones(3, 2, device=device)
    parameter = torch.nn.Parameter(x)
    with pytest.raises(NotImplementedError, match="x requires a gradient"):
        hk.aggregate(g, parameter)
    with pytest.raises(ValueError, match="EdgeWeights is a constant"):
        hk.EdgeWeights(g, torch.ones(4, device=device, requires_grad=True))
    with (
        torch.autograd.forward_ad.dual_level(),
        pytest.raises(NotImplementedError, match="forward mode"),
    ):
        hk.aggregate(g, torch.autograd.forward_ad.make_dual(x, x))
    with pytest.raises(NotImplementedError, match=r"torch\.func"):
        torch.func.jvp(lambda a: hk.aggregate(g, a), (x,), (x,))
    with pytest.raises(NotImplementedError, match=r"torch\.func"):
        torch.func.vmap(lambda a: hk.aggregate(g, a), 1)(x)
    with torch.no_grad():
        assert hk.aggregate(g, parameter).tolist() == [[1, 1], [2, 2], [1, 1]]


def test_lazily_negated_and_expanded_tensors_mean_what_they_show(g, device):
    negated = torch.full((3,), 2j, device=device).conj().imag
    assert negated.is_neg()
    assert hk.aggregate(g, negated).tolist() == [-2, -4, -2]
    assert hk.aggregate(g, torch.ones(1, 1, device=device).expand(3, 2)).tolist() == [
        [1, 1],
        [2, 2],
        [1, 1],
    ]


def test_tensors_without_plain_memory_are_refused(g, device):
    with pytest.raises(TypeError, match="dense tensor"):
        hk.aggregate(g, torch.eye(3, device=device).to_sparse())
    with pytest.raises(ValueError, match="a tensor is on meta"):
        hk.aggregate(g, torch.ones(3, device="meta"))
    with pytest.raises(TypeError, match="dtype that hopkit does not take"):
        hk.aggregate(g, torch.ones(3, dtype=torch.complex64, device=device))
    freed = torch.ones(3, device=device)
    freed.untyped_storage().resize_(0)
    with pytest.raises((ValueError, RuntimeError)):
        hk.aggregate(g, freed)


def test_under_autocast_the_result_has_the_features_dtype(g, device):
    x, edge = torch.ones(3, 2, dtype=torch.bfloat16, device=device), torch.ones(4, device=device)
    assert hk.aggregate(g, x, edge).dtype == torch.float32
    with torch.autocast(device):
        assert hk.aggregate(g, x, edge).dtype == torch.bfloat16


def test_torch_generators_seed_walks_and_advance(g, device):
    def two_calls(rng):
        return [hk.random_walk(g, None, 40, rng=rng, dtype=torch.int32).tolist() for _ in range(2)]

    def seeded_default():
        torch.manual_seed(3)

    for make in (seeded_default, lambda: torch.Generator(device).manual_seed(3)):
        first, second = two_calls(make())
        assert [first, second] == two_calls(make())
        assert first != second


class Walks(torch.utils.data.Dataset):
    def __init__(self):
        nodes = torch.arange(50)
        self.graph = hk.Graph(nodes.repeat(50), nodes.repeat_interleave(50))
        self.graph.csr()

    def __len__(self):
        return 2

    def __getitem__(self, _):
        return hk.random_walk(self.graph, torch.zeros(3000, dtype=torch.int64), 20)


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_loader_workers_and_epochs_differ_and_repeat(context):
    def two_epochs():
        torch.manual_seed(0)
        loader = torch.utils.data.DataLoader(
            Walks(),
            None,
            num_workers=2,
            multiprocessing_context=context,
            persistent_workers=True,
            timeout=120,
        )
        return [tuple(walks[0].tolist()) for _ in range(2) for walks in loader]

    walks = two_epochs()
    assert len(set(walks)) == 4
    assert walks == two_epochs()


def test_the_default_thread_count_follows_torch():
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        assert hk.get_num_threads() == 1
    finally:
        torch.set_num_threads(before)
