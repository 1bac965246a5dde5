import re

import networkx as nx
import numpy as np
import pytest

import hopkit as hk
import reference
from libraries import assert_same


@pytest.fixture(params=["shuffled", "sorted", "empty", "loops"])
def edges(request):
    src, dst = reference.skewed_edges(400, 3000)
    order = {"sorted": np.lexsort((dst, src)), "empty": slice(0), "loops": src == dst}.get(
        request.param, slice(None)
    )
    return src[order], dst[order]


def assert_graph(lib, g, src, dst, parents=None):
    assert_same(lib.get(g.edges()), (src, dst))
    # A transform states how its edges are ordered, and the layouts rely on that.
    assert_same(lib.get(g.csr()), reference.csr(src, dst, g.num_src))
    assert_same(lib.get(g.csc()), reference.csr(dst, src, g.num_dst))
    assert (
        g.parent_edges is None
        if parents is None
        else np.array_equal(lib.get(g.parent_edges), parents)
    )


def test_remove_self_loops(lib, edges):
    src, dst = edges
    kept = np.flatnonzero(src != dst)
    assert_graph(lib, lib.graph(src, dst, 400).remove_self_loops(), src[kept], dst[kept], kept)


def test_add_self_loops_adds_only_the_missing(lib, edges):
    src, dst = edges
    missing = np.setdiff1d(np.arange(400), src[src == dst])
    parents = np.r_[np.arange(len(src)), len(src) + missing]
    assert_graph(
        lib,
        lib.graph(src, dst, 400).add_self_loops(),
        np.r_[src, missing],
        np.r_[dst, missing],
        parents,
    )


def test_to_undirected_merges_nothing(lib, edges):
    src, dst = edges
    turned = np.flatnonzero(src != dst)
    parents = np.r_[np.arange(len(src)), turned]
    assert_graph(
        lib,
        lib.graph(src, dst, 400).to_undirected(),
        np.r_[src, dst[turned]],
        np.r_[dst, src[turned]],
        parents,
    )


def test_coalesce_says_where_each_edge_went(lib, edges):
    pairs, merged_into = np.unique(np.stack(edges), axis=1, return_inverse=True)
    g = lib.graph(*edges, (400, 500)).coalesce()
    assert g.num_nodes == (400, 500)
    assert_graph(lib, g, *pairs)
    assert_same(lib.get(g.merged_into), merged_into)


@pytest.mark.parametrize("size", [0, 10, 300])
def test_subgraph_numbers_nodes_as_listed(lib, edges, size):
    src, dst = edges
    nodes = np.argsort(-np.bincount(src, minlength=400))[:size]
    local = np.full(400, -1)
    local[nodes] = np.arange(size)
    kept = np.flatnonzero((local[src] >= 0) & (local[dst] >= 0))
    g = lib.graph(src, dst, 400).subgraph(lib(nodes))
    assert g.num_nodes == size
    assert_graph(lib, g, local[src[kept]], local[dst[kept]], kept)


def test_a_bipartite_subgraph_takes_both_sets(lib):
    g = lib.graph([0, 1, 1], [2, 2, 0], (2, 3))
    part = g.subgraph([1], [2, 1, 0])
    assert part.num_nodes == (1, 3)
    assert_graph(lib, part, np.array([0, 0]), np.array([0, 2]), [1, 2])
    with pytest.raises(ValueError, match="dst_nodes"):
        g.subgraph([1])


def test_subgraph_rejects_repeated_and_unknown_nodes(lib):
    g = lib.graph([0, 1], [1, 2])
    with pytest.raises(ValueError, match="nodes lists node 2 more than once"):
        g.subgraph([2, 0, 2])
    with pytest.raises(IndexError, match=r"nodes\[1\] is 3"):
        g.subgraph([0, 3])
    with pytest.raises(TypeError, match="dtype bool"):
        g.subgraph(lib([True, False, True]))


@pytest.mark.parametrize(
    "method", ["remove_self_loops", "add_self_loops", "to_undirected", "topological_levels"]
)
def test_a_bipartite_graph_has_no_loops_or_levels(method):
    with pytest.raises(ValueError, match=f"{method} needs one set of nodes"):
        getattr(hk.Graph([0], [0], (1, 1)), method)()


def test_batch_shifts_each_graph(lib, edges):
    src, dst = edges
    graphs = [
        lib.graph([0], [1]),
        lib.graph([], []),
        lib.graph(src, dst, 400),
        lib.graph([], [], 2),
        lib.graph([0], [0]),
    ]
    union, member = hk.Graph.batch(iter(graphs))
    assert union.num_nodes == 405
    assert_graph(lib, union, np.r_[0, src + 2, 404], np.r_[1, dst + 2, 404])
    assert_same(lib.get(member), np.repeat(np.arange(5), [2, 0, 400, 2, 1]))


def test_batch_of_bipartite_graphs_or_of_none(lib):
    union, members = hk.Graph.batch([lib.graph([0], [2], (1, 3)), lib.graph([1], [0], (2, 1))])
    assert union.num_nodes == (3, 4)
    assert_same(lib.get((union.edges(), members)), (([0, 2], [2, 3]), ([0, 1, 1], [0, 0, 0, 1])))
    assert hk.Graph.batch([])[0].num_nodes == 0
    with pytest.raises(ValueError, match=r"graphs\[1\] is bipartite"):
        hk.Graph.batch([lib.graph([0], [0]), union])
    with pytest.raises(ValueError, match=r"at most 2\^31 - 1 nodes"):
        hk.Graph.batch([lib.graph([], [], 2**30)] * 2)
    with pytest.raises(TypeError, match=r"graphs\[0\] must be a hopkit.Graph"):
        hk.Graph.batch([[0, 1]])


@pytest.mark.parametrize(("nodes", "count"), [(0, 0), (3, 0), (80, 900), (9000, 6000)])
def test_levels_are_longest_paths(lib, nodes, count):
    rng = np.random.default_rng(0)
    pairs = np.sort(rng.integers(max(nodes, 1), size=(2, count)), axis=0)
    src, dst = rng.permutation(nodes)[pairs[:, pairs[0] != pairs[1]]]
    assert_same(
        lib.get(lib.graph(src, dst, nodes).topological_levels()), reference.levels(src, dst, nodes)
    )


@pytest.mark.parametrize(
    ("src", "dst"),
    [
        ([1], [1]),
        ([3, 4, 5, 5, 1, 6], [4, 5, 3, 1, 0, 3]),
        ([2, 3, 3, 1, 4, 5], [3, 2, 1, 4, 5, 4]),
    ],
)
def test_a_cycle_error_names_a_node_on_the_cycle(lib, src, dst):
    with pytest.raises(ValueError, match="is on a cycle") as caught:
        lib.graph(src, dst).topological_levels()
    node = int(re.search(r"node (\d+)", str(caught.value))[1])
    assert any(node in cycle for cycle in nx.simple_cycles(nx.DiGraph(zip(src, dst, strict=True))))
