"""Graph's transforms and queries, on tensors, beside PyG's and DGL's."""

from collections.abc import Callable
from typing import Any

import numpy as np

import workloads
from jobs import Call, Inputs, Job, dgl_graph, tensors

Operation = Callable[..., Any]


def make(name: str, share: float = 0.5) -> Inputs:
    src, dst, nodes = workloads.graph(name)
    listed = np.random.default_rng(0).permutation(nodes)[: int(nodes * share)].astype(np.int32)
    return {"src": src, "dst": dst, "nodes": nodes, "listed": listed}


def make_dag(name: str) -> Inputs:
    inputs = make(name)
    forward = inputs["src"] < inputs["dst"]
    return inputs | {"src": inputs["src"][forward], "dst": inputs["dst"][forward]}


def same_members(ours: list[Any], theirs: list[Any], _: Inputs) -> None:
    for mine, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(np.sort(mine), np.sort(other))


def graph_job(
    name: str,
    ours: Operation,
    dgl: Operation,
    pyg: Operation | None = None,
    cases: Any = None,
    inputs: Any = make,
) -> None:
    """Each operation takes its library's module, its graph, and the listed nodes."""
    job = Job(name, inputs, cases or [("reference",), ("cora",)], same_members)

    @job.contender("hopkit")
    def with_hopkit(src: Any, dst: Any, nodes: int, listed: Any) -> Call:
        import hopkit as hk

        g, (listed,) = hk.Graph(*tensors(src, dst), nodes), tensors(listed)
        return lambda: ours(hk, g, listed)

    @job.contender("DGL", "dgl")
    def with_dgl(src: Any, dst: Any, nodes: int, listed: Any) -> Call:
        import dgl as module

        g, (listed,) = dgl_graph(src, dst, nodes, ["coo", "csr", "csc"]), tensors(listed)
        return lambda: dgl(module, g, listed)

    def with_pyg(src: Any, dst: Any, listed: Any, **_: Any) -> Call:
        from torch_geometric import utils

        edge_index, listed = tensors(np.stack([src, dst]), listed, long=True)
        return lambda: pyg(utils, edge_index, listed)

    if pyg:
        job.contender("PyG", "pyg")(with_pyg)


def size(count: int) -> list[Any]:
    """Stands for a graph in the check. The tests compare the edges themselves."""
    return [np.array([count])]


graph_job(
    "remove_self_loops",
    lambda _, g, __: size(g.remove_self_loops().num_edges),
    lambda dgl, g, _: size(dgl.remove_self_loop(g).num_edges()),
    lambda pyg, index, _: size(pyg.remove_self_loops(index)[0].shape[1]),
)
graph_job(
    "Graph.coalesce",
    lambda _, g, __: size(g.coalesce().num_edges),
    lambda dgl, g, _: size(dgl.to_simple(g, writeback_mapping=True)[0].num_edges()),
    lambda pyg, index, _: size(pyg.coalesce(index).shape[1]),
)
graph_job(
    "subgraph",
    lambda _, g, nodes: size(g.subgraph(nodes).num_edges),
    lambda _, g, nodes: size(g.subgraph(nodes).num_edges()),
    lambda pyg, index, nodes: size(pyg.subgraph(nodes, index, relabel_nodes=True)[0].shape[1]),
    [("reference", 0.5), ("reference", 0.001), ("cora", 0.5)],
)
graph_job(
    "in_edges", lambda _, g, nodes: g.in_edges(nodes), lambda _, g, nodes: g.in_edges(nodes, "eid")
)
graph_job(
    "find_edges",
    lambda _, g, nodes: g.find_edges(nodes, nodes.flip(0)) >= 0,
    lambda _, g, nodes: g.has_edges_between(nodes, nodes.flip(0)),
)
graph_job(
    "topological_levels",
    lambda _, g, __: g.topological_levels(),
    lambda dgl, g, _: dgl.topological_nodes_generator(g),
    inputs=make_dag,
    cases=[("reference",), ("grid",), ("cora",)],
)
graph_job(
    "batch",
    lambda hk, g, _: size(hk.Graph.batch([g] * 256)[0].num_edges),
    lambda dgl, g, _: size(dgl.batch([g] * 256).num_edges()),
    cases=[("tiny",), ("cora",)],
)

# The peers do not look for loops that are there already, so these run on a graph without any.
WITHOUT_LOOPS = [("grid",), ("cora",)]
graph_job(
    "add_self_loops",
    lambda _, g, __: size(g.add_self_loops().num_edges),
    lambda dgl, g, _: size(dgl.add_self_loop(g).num_edges()),
    lambda pyg, index, _: size(pyg.add_remaining_self_loops(index)[0].shape[1]),
    WITHOUT_LOOPS,
)
graph_job(
    "to_undirected",
    lambda _, g, __: size(g.to_undirected().num_edges),
    lambda dgl, g, _: size(dgl.add_reverse_edges(g).num_edges()),
    cases=WITHOUT_LOOPS,
)
