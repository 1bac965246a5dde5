"""Message passing."""

from typing import Any

import numpy as np

import workloads
from jobs import Call, Inputs, Job, dgl_graph, tensors


def make(name: str, width: int, reduce: str = "sum", edge: str = "") -> Inputs:
    src, dst, nodes = workloads.graph(name)
    shapes = {
        "": ((width,), None),
        "weighted": ((width,), ()),
        "4 heads": ((4, width // 4), (4, 1)),
    }
    x_shape, edge_shape = shapes[edge]
    weight = None if edge_shape is None else workloads.features(len(src), *edge_shape)
    return {
        "src": src,
        "dst": dst,
        "nodes": nodes,
        "x": workloads.features(nodes, *x_shape),
        "edge": weight,
        "reduce": reduce,
    }


def check(ours: list[Any], theirs: list[Any], _: Inputs) -> None:
    # DGL's raw kernel leaves -inf where there is nothing to reduce.
    difference = ours[0] - np.nan_to_num(theirs[0], neginf=0)
    assert np.linalg.norm(difference) < 5e-3 * np.linalg.norm(ours[0])


def traffic(inputs: Inputs) -> float:
    edges, x = len(inputs["src"]), inputs["x"]
    return edges * (x[0].nbytes + 4) + x.nbytes + getattr(inputs["edge"], "nbytes", 0)


aggregate = Job(
    "aggregate",
    make,
    [
        *(("reference", width) for width in (64, 1, 16, 100)),
        ("reference", 64, "max"),
        ("reference", 64, "sum", "weighted"),
        ("reference", 64, "sum", "4 heads"),
        ("star", 64),
        ("grid", 64),
        ("mini-batch", 100),
        ("blogcatalog", 128),
        ("cora", 1433),
        ("cora", 16),
        ("tiny", 4),
    ],
    check,
    traffic,
)


@aggregate.contender("hopkit")
def ours(src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str) -> Call:
    import hopkit as hk

    g = hk.Graph(src, dst, nodes)
    return lambda: hk.aggregate(g, x, edge, reduce=reduce)


@aggregate.contender("hopkit, tensors")
def ours_on_tensors(
    src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str, device: str = "cpu"
) -> Call:
    src, dst, x, edge = tensors(src, dst, x, edge, device=device)
    return ours(src, dst, nodes, x, edge, reduce)


@aggregate.contender("hopkit, EdgeWeights")
def ours_prepared(src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str) -> Call | None:
    import hopkit as hk

    if edge is None:
        return None
    g = hk.Graph(src, dst, nodes)
    prepared = hk.EdgeWeights(g, edge)
    return lambda: hk.aggregate(g, x, prepared, reduce=reduce)


@aggregate.contender("DGL", "dgl")
def with_dgl(src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str) -> Call:
    import dgl

    g, (x, edge) = dgl_graph(src, dst, nodes, ["csc"]), tensors(x, edge)
    return lambda: dgl.ops.gspmm(g, "copy_lhs" if edge is None else "mul", reduce, x, edge)


def in_matrix(src: Any, dst: Any, nodes: int, edge: Any) -> Any:
    """Keeps parallel edges apart, as the others do."""
    from scipy.sparse import csr_array

    order = np.argsort(dst.astype(np.int64) * nodes + src)
    indptr = np.r_[0, np.cumsum(np.bincount(dst, minlength=nodes))].astype(np.int32)
    return csr_array(
        (np.ones(len(src), np.float32) if edge is None else edge[order], src[order], indptr),
        (nodes, nodes),
    )


@aggregate.contender("torch sparse")
def with_torch(
    src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str, device: str = "cpu"
) -> Call | None:
    import torch

    if x.ndim > 2:
        return None
    matrix = in_matrix(src, dst, nodes, edge)
    *parts, x = tensors(matrix.indptr, matrix.indices, matrix.data, x, device=device)
    matrix = torch.sparse_csr_tensor(*parts, (nodes, nodes))
    return (lambda: matrix @ x) if reduce == "sum" else lambda: torch.sparse.mm(matrix, x, reduce)


@aggregate.contender("torch embedding_bag")
def with_embedding_bag(
    src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str, device: str = "cpu"
) -> Call | None:
    import torch

    if x.ndim > 2:
        return None
    matrix = in_matrix(src, dst, nodes, edge)
    indices, x, offsets, weight = tensors(
        matrix.indices, x, matrix.indptr, None if edge is None else matrix.data, device=device
    )
    return lambda: torch.nn.functional.embedding_bag(
        indices, x, offsets, mode=reduce, per_sample_weights=weight, include_last_offset=True
    )


@aggregate.contender("SciPy")
def with_scipy(src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str) -> Call | None:
    if x.ndim > 2 or reduce != "sum":
        return None
    matrix = in_matrix(src, dst, nodes, edge)
    return lambda: matrix @ x
