import copy
import gc
import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import hopkit as hk
import reference
from hopkit import _core
from libraries import assert_same

SRC, DST = reference.skewed_edges(60, 500)
ORDERS = {
    "shuffled": np.arange(500),
    "by source": np.lexsort((DST, SRC)),
    "by destination": np.lexsort((SRC, DST)),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("wide", [False, True])
def test_layouts_and_degrees(lib, order, wide):
    _core.set_switches(wide_edge_ids=wide)
    src, dst = SRC[ORDERS[order]], DST[ORDERS[order]]
    g = lib.graph(src, dst, (60, 70))
    assert (g.num_nodes, g.num_src, g.num_dst, g.num_edges, g.device) == (
        (60, 70),
        60,
        70,
        500,
        lib.device,
    )
    assert_same(lib.get(g.edges()), (src, dst))
    assert_same(lib.get(g.csr()), reference.csr(src, dst, 60))
    assert_same(lib.get(g.csc()), reference.csr(dst, src, 70))
    assert_same(lib.get(g.out_degree()), np.bincount(src, minlength=60))
    assert_same(lib.get(g.in_degree([69, 5, 5])), np.bincount(dst, minlength=70)[[69, 5, 5]])

    nodes = [src[0], 0, dst[0], src[0]]
    for own, other, edges_of in [(src, dst, g.out_edges), (dst, src, g.in_edges)]:
        by_other = np.argsort(other, kind="stable")
        assert_same(
            lib.get(edges_of(nodes)),
            np.concatenate([by_other[own[by_other] == node] for node in nodes]),
        )
    pairs = np.indices((60, 70)).reshape(2, -1)
    lowest = np.full(60 * 70, -1)
    keys, first = np.unique(src * 70 + dst, return_index=True)
    lowest[keys] = first
    assert_same(lib.get(g.find_edges(*map(lib, pairs))), lowest)


def test_constructors_agree(lib):
    indptr, indices, order = reference.csr(SRC, DST, 60)
    assert_same(lib.get(hk.Graph.from_edge_index(lib([SRC, DST])).edges()), (SRC, DST))
    from_csr = hk.Graph.from_csr(lib(indptr), lib(indices, np.int32))
    assert_same(lib.get(from_csr.edges()), (SRC[order], DST[order]))
    assert from_csr.num_nodes == 60
    assert hk.Graph.from_csr(lib([0, 1]), [4], 5).num_nodes == (1, 5)
    assert lib.graph([0], [4]).num_nodes == 5
    assert lib.graph([], []).num_nodes == 0
    assert hk.Graph.from_edge_index(lib(np.zeros((2, 0), np.int64)), 3).num_nodes == 3
    assert (
        repr(lib.graph([0], [1], (1, 2)))
        == f"Graph(num_nodes=(1, 2), num_edges=1, device='{lib.device}')"
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda a: hk.Graph(a([0, 1]), [0, 5], 5),
            IndexError,
            r"dst\[1\] is 5, but num_nodes gives 5 nodes",
        ),
        (lambda a: hk.Graph(a([0, 2**32]), [0, 0], 5), IndexError, rf"src\[1\] is {2**32}"),
        (lambda a: hk.Graph(a([0, -1]), [0, 0]), IndexError, r"src\[1\] is -1"),
        (
            lambda a: hk.Graph(a([1]), [1], (1, 2)),
            IndexError,
            r"src\[0\] is 1, but num_nodes gives 1 nodes",
        ),
        (lambda a: hk.Graph(a([2**27 + 1]), [0]), ValueError, "hopkit.relabel, or pass num_nodes"),
        (lambda a: hk.Graph(a([2**64 - 1], np.uint64), [0]), ValueError, f"the id {2**64 - 1}"),
        (lambda a: hk.Graph(a([0]), [0], 2**31), ValueError, r"at most 2\^31 - 1 nodes"),
        (lambda a: hk.Graph(a([0]), [0], -1), ValueError, "num_nodes must be at least 0"),
        (lambda a: hk.Graph(a([0]), [0], 2.0), TypeError, "num_nodes must be an integer"),
        (lambda a: hk.Graph(a([0]), [0], (1, None)), ValueError, r"\(num_src, num_dst\)"),
        (lambda a: hk.Graph(a([0, 1]), [0]), ValueError, "src and dst must be equally long"),
        (lambda a: hk.Graph(a([0]), None), TypeError, "dst must be an array"),
        (
            lambda a: hk.Graph.from_edge_index(a([[0, 1]] * 3)),
            ValueError,
            r"\[2, E\], but has shape \[3, 2\]",
        ),
        (
            lambda a: hk.Graph.from_edge_index(a([[0], [3]]), 2),
            IndexError,
            r"edge_index\[1\]\[0\] is 3",
        ),
        (
            lambda a: hk.Graph.from_csr(a([0, 1]), [1]),
            IndexError,
            r"indices\[0\] is 1, but without num_dst",
        ),
        (
            lambda a: a.graph([0], [1]).in_degree([2]),
            IndexError,
            r"nodes\[0\] is 2, but the graph has 2 nodes",
        ),
        (lambda a: a.graph([0], [1]).out_edges([0, -3]), IndexError, r"nodes\[1\] is -3"),
        (lambda a: a.graph([0], [1]).find_edges([0], [2]), IndexError, r"dst\[0\] is 2"),
        (lambda a: hk.aggregate(a([[0], [1]]), [1.0]), TypeError, "g must be a hopkit.Graph"),
    ],
)
def test_bad_input_is_named(lib, call, error, message):
    with pytest.raises(error, match=message):
        call(lib)
    assert_same(lib.get(lib.graph([0], [1]).in_degree()), [0, 1])


def test_unchecked_bad_nodes_have_no_edges(lib):
    g = lib.graph([0], [1])
    assert_same(lib.get(g.out_degree(lib([0, 2, -1]), check=False)), [1, 0, 0])
    assert_same(
        lib.get(g.find_edges(lib([0, 0, 9]), lib([1, 2**32 + 1, 1]), check=False)), [0, -1, -1]
    )


def test_a_graph_shares_no_memory_with_its_input_or_results():
    src, dst = np.int32([0, 1]), np.int32([1, 2])
    g = hk.Graph(src, dst)
    for array in (src, dst, *g.edges(), *g.csr(), g.in_degree()):
        array[:] = 10**9
    assert_same(hk.random_walk(g, [0], 2), [[0, 1, 2]])


def test_a_result_outlives_its_graph(lib):
    results = lib.graph(SRC, DST, 60).csr()
    gc.collect()
    lib.graph(DST, SRC, 60).csr()
    assert_same(lib.get(results), reference.csr(SRC, DST, 60))


def test_layouts_take_eight_bytes_an_edge_and_sorted_ones_none(lib):
    for order, per_edge in [("shuffled", 8), ("by source", 0)]:
        g = lib.graph(SRC[ORDERS[order]], DST[ORDERS[order]], 60)
        assert g.nbytes == 500 * 8
        g.out_degree()
        assert g.nbytes == 500 * (8 + per_edge) + 61 * 8


def test_a_reverse_shares_its_layouts(lib):
    g = lib.graph(SRC, DST, (60, 70))
    before, turned = g.nbytes, g.reverse()
    assert turned.num_nodes == (70, 60)
    assert_same(lib.get(turned.edges()), (DST, SRC))
    assert_same(lib.get(turned.csr()), reference.csr(DST, SRC, 70))
    assert g.nbytes > before


@pytest.mark.parametrize("duplicate", [lambda g: pickle.loads(pickle.dumps(g)), copy.deepcopy])
def test_a_pickled_graph_keeps_its_library_device_and_layouts(lib, duplicate):
    g = lib.graph(SRC, DST, 60).remove_self_loops().reverse()
    expected = lib.get((g.csr(), g.parent_edges))
    twin = duplicate(g)
    assert (twin.nbytes, twin.device, twin.num_nodes) == (g.nbytes, g.device, 60)
    assert_same(lib.get((twin.csr(), twin.parent_edges)), expected)


def test_a_graph_moves_with_its_weights(lib):
    g = lib.graph(SRC, DST, 60)
    weights = hk.EdgeWeights(g, np.arange(500.0).tolist())
    expected = lib.get(hk.random_walk(g, None, 5, weight=weights, rng=0))
    assert g.to(lib.device) is g
    assert g.to("cpu").device == "cpu"
    assert_same(
        np.asarray(hk.random_walk(g.to("cpu"), None, 5, weight=weights.to("cpu"), rng=0)), expected
    )
    back = hk.random_walk(g.to("cpu").to(lib.device), None, 5, weight=weights, rng=0)
    assert_same(lib.get(back), expected)


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "lil"])
def test_scipy_entries_are_edges_in_coo_order(form):
    matrix = scipy.sparse.random_array((7, 9), density=0.3, rng=0, format=form)
    g, entries = hk.Graph.from_scipy(matrix), matrix.tocoo()
    assert g.num_nodes == (7, 9)
    assert_same(g.edges(), (entries.row.tolist(), entries.col.tolist()))
    assert_same(g.to_scipy(entries.data).toarray(), matrix.toarray())
    assert hk.Graph.from_scipy(matrix @ matrix.T).num_nodes == 7


def test_to_scipy_keeps_order_and_duplicates(lib):
    g, values = lib.graph(SRC, DST, 60), np.arange(500.0)
    for given in (lib(values), values.tolist(), hk.EdgeWeights(g, lib(values))):
        matrix = g.to_scipy(given)
        assert_same((matrix.row, matrix.col, matrix.data), (SRC.tolist(), DST.tolist(), values))
    matrix.row[:] = 10**9
    assert g.to_scipy().sum() == 500
    with pytest.raises(ValueError, match="one value for each of the 500 edges"):
        g.to_scipy([1.0])


def test_networkx_nodes_keep_their_order_and_undirected_edges_go_both_ways():
    edges = [("b", "a"), ("a", (1, 2)), ("a", "a"), ("b", "a")]
    directed = nx.MultiDiGraph(edges)
    directed.add_node("alone")
    g = hk.Graph.from_networkx(directed)
    assert g.num_nodes == 4
    assert_same(g.edges(), ([0, 0, 1, 1], [1, 1, 2, 1]))
    karate = nx.karate_club_graph()
    karate.add_edge(3, 3)
    assert_same(
        hk.Graph.from_networkx(karate).to_scipy().toarray(), nx.to_numpy_array(karate, weight=None)
    )
    assert hk.Graph.from_networkx(nx.Graph()).num_nodes == 0
