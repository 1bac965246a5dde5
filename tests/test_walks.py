import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import hopkit as hk
import reference
from hopkit import _core
from hopkit._arrays import HOST
from libraries import NUMPY, assert_same


def both_ways(pairs):
    src, dst = map(list, zip(*pairs, strict=True))
    return src + dst, dst + src


SHAPES = {
    "path": both_ways([(0, 1), (1, 2), (2, 3)]),
    "star": both_ways([(1, leaf) for leaf in (0, 2, 3, 4, 5)]),
    "clique": both_ways(itertools.combinations(range(4), 2)),
    # Directed and shuffled, with parallel edges, a loop and a dead end.
    "tangle": ([2, 1, 0, 1, 1, 0, 2, 1, 1, 2, 0, 1], [0, 2, 1, 0, 3, 2, 1, 0, 1, 4, 1, 2]),
}


def assert_exact(lib, src, dst, length=3, count=20_000, **options):
    weight = options.get("weight")
    given = options | {"weight": None if weight is None else lib(weight, np.float64)}
    walks = hk.random_walk(
        lib.graph(src, dst), lib([0] * count), length, return_edges=True, rng=1, **given
    )
    chances = reference.walk_chances(src, dst, 0, length, **options)
    reference.assert_frequencies(reference.count_walks(*lib.get(walks)), chances)


def assert_valid(src, dst, starts, nodes, edges):
    assert_same(nodes[:, 0], starts)
    taken = edges >= 0
    assert_same(taken, nodes[:, 1:] >= 0)
    assert_same(src[edges[taken]], nodes[:, :-1][taken].astype(src.dtype))
    assert_same(dst[edges[taken]], nodes[:, 1:][taken].astype(dst.dtype))
    assert not np.isin(nodes[:, :-1][~taken], src).any()


def test_walks_pass_an_isolated_node_and_a_dead_end(lib):
    src, dst = np.array([0, 1, 2, 2, 4, 5]), np.array([1, 2, 3, 4, 5, 2])
    g = lib.graph(src, dst, 7)
    nodes, edges = lib.get(hk.random_walk(g, lib(range(7)), 10, p=2, q=4, return_edges=True, rng=0))
    assert nodes.shape == (7, 11)
    assert_valid(src, dst, np.arange(7), nodes, edges)
    assert_same(nodes[[3, 6], 1:], np.full((2, 10), -1))
    with pytest.raises(ValueError, match=r"indptr must be 1-D, but has shape \[1, 8\]"):
        hk.Graph.from_csr(lib([[0, 1, 2, 4, 4, 5, 6, 6]]), lib([dst]))


def test_node2vec_tells_near_neighbours_from_far_ones(lib):
    g = lib.graph(*both_ways([(0, 1), (0, 2), (1, 2), (1, 3)]))
    walks = lib.get(hk.random_walk(g, lib([0] * 20_000), 2, p=1, q=0.5, rng=0))
    reference.assert_frequencies(
        Counter(walks[walks[:, 1] == 1, 2].tolist()), {0: 0.25, 2: 0.25, 3: 0.5}
    )


@pytest.mark.per_device
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("p", "q"),
    [
        (1, 1),
        (2, 4),
        (0.25, 0.5),
        (0.1, 30),
        (1e-9, 1),
        (1e9, 1),
        (1, 1e-9),
        (1, 1e9),
        (1e9, 1e9),
        (1e-9, 1e-9),
        (5e-324, 1e308),
        (1e308, 5e-324),
    ],
)
def test_node2vec_has_the_exact_distribution(lib, shape, p, q):
    assert_exact(lib, *SHAPES[shape], count=6000, p=p, q=q)


@pytest.mark.per_device
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.2, 3), (50, 0.5), (300, 100)])
@pytest.mark.parametrize("restart", [0, 0.3])
@pytest.mark.parametrize("dead_end", ["stop", "stay"])
def test_options_combine_exactly(lib, p, q, restart, dead_end):
    weight = [1, 0.5, 3, 2, 1, 1, 0, 0.25, 1, 2, 1, 0]
    assert_exact(
        lib, *SHAPES["tangle"], p=p, q=q, weight=weight, restart=restart, dead_end=dead_end
    )


@pytest.mark.per_device
@pytest.mark.parametrize("scale", [1e-30, 1e30, 1e-320, 1e307])
def test_weights_of_any_size_keep_their_proportions(lib, scale):
    assert_exact(lib, [0] * 4, [1, 2, 3, 4], 1, weight=[scale, 3 * scale, 1e-60 * scale, 2 * scale])


@pytest.mark.per_device
@pytest.mark.parametrize(
    ("p", "q", "back", "far"), [(1e-60, 1, 1e-30, 1e30), (1, 1e-60, 1e30, 2e-30)]
)
def test_an_extreme_bias_can_offset_an_extreme_weight(lib, p, q, back, far):
    assert_exact(lib, [0, 1, 1], [1, 0, 2], 2, count=4000, p=p, q=q, weight=[1, back, far])


def test_a_node_with_only_zero_weights_is_a_dead_end(lib):
    g = lib.graph([0, 1, 1], [1, 0, 2])
    walks = hk.random_walk(g, lib([0]), 3, weight=lib([1.0, 0.0, -0.0]))
    assert_same(lib.get(walks), [[0, 1, -1, -1]])


@pytest.mark.per_device
def test_a_hub_is_uniform(lib):
    g = lib.graph(np.zeros(40_000), np.arange(40_000))
    ends = lib.get(hk.random_walk(g, lib(np.zeros(100_000, np.int32)), 1, rng=0))[:, 1]
    assert stats.chisquare(np.bincount(ends // 400)).pvalue > 1e-4
    assert stats.chisquare(np.bincount(ends % 64)).pvalue > 1e-4


@pytest.mark.per_device
@pytest.mark.large
def test_more_equal_weights_than_float32_can_count_are_uniform(lib):
    edges = 2**24 + 1
    g = lib.graph(np.zeros(edges), np.ones(edges))
    _, taken = hk.random_walk(
        g, lib([0] * 200_000), 1, weight=lib(np.ones(edges, np.float32)), return_edges=True, rng=0
    )
    taken = lib.get(taken)[:, 0]
    assert stats.chisquare(np.bincount(taken * 64 // edges)).pvalue > 1e-4
    assert stats.chisquare(np.bincount(taken % 16)).pvalue > 1e-4


@pytest.mark.per_device
def test_extreme_bias_on_a_large_star_does_not_scan_the_hub(lib):
    leaves = np.arange(1, 200_001)
    g = lib.graph(np.r_[leaves, 0 * leaves], np.r_[0 * leaves, leaves])
    walks = lib.get(hk.random_walk(g, lib(leaves[:500]), 40, q=1e15, rng=0))
    assert (walks[:, ::2] == walks[:, :1]).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"p": 0.3, "q": 2.0},
        {"p": 9.0, "q": 0.01},
        {"restart": 0.1, "q": 1e9, "dead_end": "stay"},
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_one_seed_gives_the_same_walks_everywhere(lib, instruction_sets, options, weighted):
    src, dst = reference.skewed_edges(300, 3000)
    weight = np.random.default_rng(0).random(3000) ** 8
    starts = np.arange(700) % 300

    def walk(on):
        given = on(weight) if weighted else None
        return on.get(
            hk.random_walk(
                on.graph(src, dst, 300),
                on(starts),
                19,
                weight=given,
                return_edges=True,
                rng=5,
                **options,
            )
        )

    hk.set_num_threads(1)
    expected = walk(NUMPY)
    if "restart" not in options:
        assert_valid(src, dst, starts, *expected)
    for threads, _ in enumerate(instruction_sets, 2):
        hk.set_num_threads(threads)
        _core.set_switches(wide_edge_ids=threads % 2)
        assert_same(walk(lib), expected)


def test_the_order_of_the_edges_does_not_change_the_walks(lib):
    src, dst = reference.skewed_edges(50, 400)
    order = np.lexsort((dst, src))
    walks = [
        lib.get(hk.random_walk(lib.graph(src[o], dst[o]), None, 9, p=0.5, q=2, rng=3))
        for o in (order, np.arange(400))
    ]
    assert_same(*walks)


def test_a_seed_keeps_giving_the_same_walk():
    g = hk.Graph(*SHAPES["clique"])
    assert_same(
        hk.random_walk(g, [0], 11, p=0.5, q=2, rng=42), [[0, 2, 0, 2, 1, 3, 1, 2, 3, 0, 3, 2]]
    )


@pytest.mark.parametrize(
    ("key", "counter", "expected"),
    [
        ([0, 0], [0] * 4, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([2**32 - 1] * 2, [2**32 - 1] * 4, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            [0xA4093822, 0x299F31D0],
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_philox_gives_the_values_published_with_random123(key, counter, expected):
    def wide(words):
        return tuple(np.array(words, "<u4").view("<u8").tolist())

    assert _core.philox(HOST, *wide(key), *wide(counter)) == wide(expected)


def test_a_generator_advances_and_no_seed_is_fresh():
    g = hk.Graph(*SHAPES["clique"])

    def two_calls(rng):
        return [hk.random_walk(g, None, 30, rng=rng) for _ in range(2)]

    assert_same(two_calls(np.random.default_rng(0)), two_calls(np.random.default_rng(0)))
    assert_same(*two_calls(2**80))
    assert not np.array_equal(*two_calls(np.random.default_rng(0)))
    assert not np.array_equal(*two_calls(None))


def test_shapes_and_dtypes(lib):
    g = lib.graph([0, 1], [1, 0])
    assert_same(
        lib.get(hk.random_walk(g, None, 2, dtype=np.int32)), np.int32([[0, 1, 0], [1, 0, 1]])
    )
    assert_same(
        lib.get(hk.random_walk(g, [1], 0, return_edges=True)),
        (np.array([[1]]), np.zeros((1, 0), np.int64)),
    )
    assert_same(lib.get(hk.random_walk(g, [], 4)), np.zeros((0, 5), np.int64))
    assert_same(
        lib.get(hk.random_walk(lib.graph([], []), None, 4, weight=[])), np.zeros((0, 5), np.int64)
    )
    assert_same(lib.get(hk.random_walk(g, [0], 2, restart=1)), [[0, 0, 0]])
    assert_same(lib.get(hk.random_walk(g, [0], 1, weight=lib([[2], [3]]))), [[0, 1]])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        *[
            ({name: bad}, ValueError, f"{name} must be positive")
            for name in "pq"
            for bad in (0, -1, np.nan, np.inf)
        ],
        *[
            ({"restart": bad}, ValueError, "restart must be from 0 to 1")
            for bad in (-0.1, 1.5, np.nan)
        ],
        *[
            ({"weight": [1, bad]}, ValueError, rf"weight\[1\] is {bad}")
            for bad in (-2, np.nan, np.inf)
        ],
        ({"weight": [1.0]}, ValueError, r"each of the 2 edges, but has shape \[1\]"),
        ({"weight": [[1, 1], [1, 1]]}, ValueError, r"has shape \[2, 2\]"),
        ({"p": "1"}, TypeError, "p must be a real number"),
        ({"length": -1}, ValueError, "length must be at least 0"),
        ({"length": 2.0}, TypeError, "length must be an integer"),
        ({"length": 2**31}, ValueError, "length must be below"),
        ({"dead_end": "loop"}, ValueError, "dead_end must be one of 'stop', 'stay', not 'loop'"),
        ({"dtype": np.float32}, ValueError, "dtype must be one of 'int64', 'int32'"),
        ({"rng": -1}, ValueError, "rng must not be negative"),
        ({"rng": 0.5}, TypeError, "rng must be an int"),
        (
            {"starts": [0, 2]},
            IndexError,
            r"starts\[1\] is 2, but the graph has 2 nodes. If it has isolated",
        ),
        ({"starts": [[0]]}, ValueError, r"starts must be 1-D, but has shape \[1, 1\]"),
    ],
)
@pytest.mark.per_device
def test_bad_arguments_raise_and_the_next_call_works(lib, options, error, message):
    g = lib.graph([0, 1], [1, 0])
    with pytest.raises(error, match=message):
        hk.random_walk(g, **{"starts": [0], "length": 2} | options)
    assert_same(lib.get(hk.random_walk(g, [0], 2)), [[0, 1, 0]])


def test_a_bipartite_graph_cannot_be_walked():
    with pytest.raises(ValueError, match="bipartite"):
        hk.random_walk(hk.Graph([0], [2], (1, 3)), [0], 2)


@pytest.mark.parametrize("q", [1, 2])
def test_unchecked_bad_starts_and_weights_are_skipped(lib, q):
    g = lib.graph([0, 0, 1], [0, 1, 0])
    nodes, edges = hk.random_walk(
        g,
        lib([0, 2**32, -1]),
        2,
        q=q,
        weight=lib([np.nan, 1, 1]),
        dead_end="stay",
        return_edges=True,
        check=False,
    )
    assert_same(lib.get(nodes), [[0, 1, 0], [-1] * 3, [-1] * 3])
    assert_same(lib.get(edges), [[1, 2], [-1] * 2, [-1] * 2])


def test_edge_weights_are_a_copy_that_gives_the_same_walks(lib):
    src, dst = reference.skewed_edges(40, 300)
    g, values = lib.graph(src, dst), np.random.default_rng(0).random(300, np.float32)
    expected = lib.get(hk.random_walk(g, None, 8, weight=lib(values), q=2, rng=0))
    given = lib(values)
    prepared = hk.EdgeWeights(g, given)
    if lib.name in ("numpy", "torch", "torch-cuda", "cupy-cuda"):
        given[:] = 0
    for _ in range(2):
        assert_same(lib.get(hk.random_walk(g, None, 8, weight=prepared, q=2, rng=0)), expected)
        g, prepared = pickle.loads(pickle.dumps(g)), pickle.loads(pickle.dumps(prepared))


def test_edge_weights_belong_to_one_graph(lib):
    g = lib.graph([0, 1], [1, 0])
    prepared = hk.EdgeWeights(g, [1.0, -1.0])
    for other in (lib.graph([0, 1], [1, 0]), g.reverse()):
        with pytest.raises(ValueError, match="another graph"):
            hk.random_walk(other, None, 1, weight=prepared)
    with pytest.raises(ValueError, match=r"weight\[1\] is -1"):
        hk.random_walk(g.reverse().reverse(), None, 1, weight=prepared)
    with pytest.raises(ValueError, match="values must have one row for each of the 2 edges"):
        hk.EdgeWeights(g, [1.0])


def test_walk_batches_visit_every_node_once_a_round(lib):
    src, dst = reference.skewed_edges(37, 200)
    batches = hk.walk_batches(
        lib.graph(src, dst, 37),
        5,
        3,
        25,
        weight=np.ones(200).tolist(),
        q=2,
        return_edges=True,
        rng=0,
    )
    listed = lib.get(list(batches))
    assert len(batches) == len(listed) == 5
    nodes, edges = map(np.concatenate, zip(*listed, strict=True))
    rounds = nodes[:, 0].reshape(3, 37)
    assert_same(np.sort(rounds), np.tile(np.arange(37), (3, 1)))
    assert not np.array_equal(rounds[0], rounds[1])
    assert_valid(src, dst, nodes[:, 0], nodes, edges)


def test_each_pass_is_new_and_fixed_by_its_number(lib):
    def two_passes(on, batch_size):
        batches = hk.walk_batches(on.graph(*SHAPES["clique"]), 6, 5, batch_size, rng=7)
        return [np.concatenate(on.get(list(batches))) for _ in range(2)]

    assert_same(two_passes(lib, 3), two_passes(NUMPY, 20))
    assert not np.array_equal(*two_passes(lib, 3))


@pytest.mark.parametrize("nodes", [2, 4, 5])
def test_the_shuffle_of_starts_is_even(nodes):
    (walks,) = hk.walk_batches(hk.Graph([], [], nodes), 0, 30_000, 10**6, rng=0)
    orders = list(itertools.permutations(range(nodes)))
    reference.assert_frequencies(
        Counter(map(tuple, walks.reshape(-1, nodes).tolist())),
        dict.fromkeys(orders, 1 / len(orders)),
    )


def test_walk_batches_check_their_options_at_once():
    g = hk.Graph([0], [0])
    with pytest.raises(ValueError, match="batch_size must be from 1"):
        hk.walk_batches(g, 3, 1, 0)
    with pytest.raises(ValueError, match="q must be positive"):
        hk.walk_batches(g, 3, 1, 4, q=0)
    assert list(hk.walk_batches(hk.Graph([], []), 3, 2, 4)) == []


@pytest.mark.per_device
def test_node2vec_on_blogcatalog(lib, dataset):
    data = dataset("blogcatalog")
    g = hk.Graph(lib(data["src"]), lib(data["dst"]))
    nodes, edges = lib.get(hk.random_walk(g, None, 10, p=0.25, q=0.25, return_edges=True, rng=0))
    assert_valid(data["src"], data["dst"], np.arange(10_312), nodes, edges)
