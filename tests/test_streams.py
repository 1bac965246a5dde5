"""What only a real GPU can show: streams, CUDA graphs and memory pools."""

import numpy as np
import pytest

import hopkit as hk
import reference
from libraries import assert_same

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.host_only,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]

SRC, DST = reference.skewed_edges(500, 20_000)
DEGREES = np.bincount(DST, minlength=500)


def stall():
    """Keeps the current stream busy for a third of a second."""
    torch.cuda._sleep(600_000_000)


def graph(library):
    on_gpu = hk.Graph(torch.tensor(SRC).cuda(), torch.tensor(DST).cuda(), 500)
    return on_gpu if library == "torch" else hk.Graph(SRC, DST, 500).to("cuda")


@pytest.fixture(autouse=True)
def _load_kernels():
    """CUDA loads each kernel at its first launch, which waits for the whole device."""
    g, x = graph("torch"), torch.zeros(500, 4, device="cuda")
    hk.aggregate(g, x.add_(1))
    hk.random_walk(g, torch.arange(9, device="cuda"), 3)
    hk.sparse.coo_to_csr(*g.edges(), (500, 500), check=False)
    torch.cuda.synchronize()


@pytest.mark.parametrize("library", ["torch", "numpy"])
def test_work_runs_on_the_current_stream_without_waiting(library):
    g, side = graph(library), torch.cuda.Stream()
    with torch.cuda.stream(side):
        x, starts = torch.zeros(500, 4, device="cuda"), torch.arange(9, device="cuda")
        hk.aggregate(graph("torch"), x)
        stall()
        out = hk.aggregate(g, x.add_(1))
        walks = hk.random_walk(g, starts, 3, check=False, rng=0)
        indptr, _, _ = hk.sparse.coo_to_csr(starts, starts, (500, 500), check=False)
        assert not side.query()
        assert_same(out[:, 0].cpu().numpy(), DEGREES.tolist())
        assert_same(
            walks.cpu().numpy(), hk.random_walk(hk.Graph(SRC, DST, 500), np.arange(9), 3, rng=0)
        )
        assert indptr[-1] == 9


def test_a_checked_call_waits_for_its_own_stream_only():
    g, starts, busy = graph("torch"), torch.arange(9, device="cuda"), torch.cuda.Stream()
    hk.random_walk(g, starts, 3)
    with torch.cuda.stream(busy):
        stall()
    hk.random_walk(g, starts, 3)
    assert not busy.query()


def test_a_layout_built_on_one_stream_is_awaited_on_another():
    g, x = graph("torch"), torch.ones(500, 4, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        stall()
        hk.aggregate(g, x)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_same(hk.aggregate(g, x)[:, 0].cpu().numpy(), DEGREES.tolist())


def test_a_graph_is_not_freed_while_another_stream_reads_it():
    g, x, side = graph("torch"), torch.ones(500, 4, device="cuda"), torch.cuda.Stream()
    hk.aggregate(g, x)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        stall()
        out = hk.aggregate(g, x)
    del g
    assert side.query()
    assert_same(out[:, 0].cpu().numpy(), DEGREES.tolist())


def test_another_librarys_stream_is_awaited():
    cupy = pytest.importorskip("cupy")
    g, edge = graph("torch"), torch.zeros(20_000, device="cuda")
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        x = cupy.ones(500, cupy.float32)
        stall()
        out = hk.aggregate(g, x, edge.add_(2))
        assert_same(out.get(), (2 * DEGREES).tolist())


@pytest.mark.parametrize("library", ["torch", "numpy"])
@pytest.mark.parametrize("is_warm", [False, True])
def test_cuda_graphs_replay_with_new_input_and_skip_bad_ids(library, is_warm):
    g, captured = graph(library), torch.cuda.CUDAGraph()
    x, starts = torch.zeros(500, 4, device="cuda"), torch.zeros(2, dtype=torch.int64, device="cuda")

    def work():
        return (
            hk.aggregate(g, x),
            hk.random_walk(g, starts, 3, rng=0),
            hk.sparse.coo_to_csr(starts, starts, (500, 500))[0],
        )

    if is_warm:
        work()
    with torch.cuda.graph(captured):
        out, walks, indptr = work()
    assert_same(hk.aggregate(g, x.add_(1))[:, 0].cpu().numpy(), DEGREES.tolist())
    starts.copy_(torch.tensor([5, 10**9]))
    captured.replay()
    assert_same(out[:, 0].cpu().numpy(), DEGREES.tolist())
    assert walks.tolist() == [
        hk.random_walk(hk.Graph(SRC, DST, 500), [5], 3, rng=0)[0].tolist(),
        [-1] * 4,
    ]
    assert indptr[-1] == 1


def test_a_call_that_must_wait_refuses_capture_without_spoiling_it():
    g, nodes, captured = graph("torch"), torch.arange(3, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        for call in (
            lambda: hk.Graph(nodes, nodes),
            lambda: g.in_edges(nodes),
            lambda: g.in_degree([0]),
            g.coalesce,
        ):
            with pytest.raises(RuntimeError, match="cannot capture"):
                call()
        degrees = g.in_degree(nodes)
    captured.replay()
    assert degrees.tolist() == DEGREES[:3].tolist()


def test_results_come_from_the_callers_pool_and_input_is_not_copied():
    cupy = pytest.importorskip("cupy")
    g = hk.Graph(torch.tensor([0]).cuda(), [0], (10**6, 1000))
    x = torch.ones(10**6, 16, device="cuda")
    hk.aggregate(g, x)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    out = hk.aggregate(g, x)
    assert torch.cuda.memory_allocated() - before == out.nbytes
    assert torch.cuda.max_memory_allocated() - before < x.nbytes / 100
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        out = hk.aggregate(g, cupy.from_dlpack(x))
    assert pool.used_bytes() == out.nbytes
    assert pool.total_bytes() < x.nbytes / 100


def test_a_device_array_is_shared_through_dlpack():
    array = hk.to_device(np.zeros(3), "cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.from_dlpack(array).add_(1)
        torch.cuda.synchronize()
    assert_same(hk.to_device(array, "cpu"), np.ones(3))


def test_torch_compile_runs_a_call_eagerly():
    g = graph("torch")
    compiled = torch.compile(lambda x: hk.aggregate(g, x + 1) * 2, backend="aot_eager")
    assert_same(compiled(torch.zeros(500, device="cuda")).cpu().numpy(), (2 * DEGREES).tolist())
