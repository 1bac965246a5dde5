"""Random walks."""

from typing import Any

import numpy as np

import workloads
from jobs import Call, Inputs, Job, dgl_graph, tensors


def make(name: str, count: int, p: float = 1, q: float = 1, weighted: bool = False) -> Inputs:
    src, dst, nodes = workloads.graph(name)
    weight = np.abs(workloads.features(len(src))) if weighted else None
    # Some peers crash at a node without edges.
    starts = np.unique(src)
    return {
        "src": src,
        "dst": dst,
        "nodes": nodes,
        "starts": starts[workloads.ids(len(starts), count)],
        "p": p,
        "q": q,
        "weight": weight,
    }


def check(ours: list[Any], theirs: list[Any], inputs: Inputs) -> None:
    """Each step is an edge, and the walks visit nodes of the same degrees."""
    src, dst, nodes = inputs["src"], inputs["dst"], inputs["nodes"]
    assert ours[0].shape == theirs[0].shape
    sample = theirs[0][:2000].astype(np.int64)
    assert np.isin(
        sample[:, :-1] * nodes + sample[:, 1:], src.astype(np.int64) * nodes + dst, kind="sort"
    ).all()
    size = np.log1p(np.bincount(src, minlength=nodes))
    # Loose, because torch_cluster's node2vec is not exact.
    np.testing.assert_allclose(size[ours[0][:2000]].mean(), size[sample].mean(), rtol=0.15)


def steps(inputs: Inputs) -> int:
    return len(inputs["starts"]) * 80


SMALL = [("blogcatalog", 10_000), ("cora", 128)]
uniform = Job(
    "uniform walks",
    make,
    [("reference", 200_000), ("grid", 200_000), ("star", 200_000), *SMALL],
    check,
    steps=steps,
)
node2vec = Job(
    "node2vec",
    make,
    [
        ("reference", 20_000, 2, 4),
        ("reference", 20_000, 1, 0.5),
        ("reference", 20_000, 0.25, 0.25),
        ("grid", 20_000, 1, 0.5),
        *(case + (0.25, 4) for case in SMALL),
    ],
    check,
    steps=steps,
)
weighted = Job(
    "weighted walks",
    make,
    [("tenth", 2000, 1, 1, True), ("cora", 128, 1, 1, True)],
    check,
    steps=steps,
)


def ours(src: Any, dst: Any, nodes: int, starts: Any, p: float, q: float, weight: Any) -> Call:
    import hopkit as hk

    g = hk.Graph(src, dst, nodes)
    prepared = None if weight is None else hk.EdgeWeights(g, weight)
    return lambda: hk.random_walk(g, starts, 80, p=p, q=q, weight=prepared)


def ours_on_tensors(
    src: Any, dst: Any, starts: Any, weight: Any, device: str = "cpu", **rest: Any
) -> Call:
    src, dst, starts, weight = tensors(src, dst, starts, weight, device=device)
    return ours(src, dst, starts=starts, weight=weight, **rest)


def with_dgl(src: Any, dst: Any, nodes: int, starts: Any, p: float, q: float, weight: Any) -> Call:
    import dgl

    g, (starts, weight) = dgl_graph(src, dst, nodes, ["csr"]), tensors(starts, weight)
    if weight is not None:
        g.edata["weight"] = weight
    if p == q == 1:
        return lambda: dgl.sampling.random_walk(
            g, starts, length=80, prob=None if weight is None else "weight"
        )[0]
    return lambda: dgl.sampling.node2vec_random_walk(g, starts, p, q, 80)


def sorted_csr(src: Any, dst: Any, nodes: int) -> tuple[Any, Any]:
    return np.r_[0, np.cumsum(np.bincount(src, minlength=nodes))], np.sort(
        src.astype(np.int64) * nodes + dst
    ) % nodes


def with_torch_cluster(
    src: Any, dst: Any, nodes: int, starts: Any, p: float, q: float, **_: Any
) -> Call:
    import torch
    import torch_cluster  # noqa: F401

    arrays = tensors(*sorted_csr(src, dst, nodes), starts, long=True)
    return lambda: torch.ops.torch_cluster.random_walk(*arrays, 80, p, q)[0]


def with_pyg_lib(src: Any, dst: Any, nodes: int, starts: Any, **_: Any) -> Call:
    import pyg_lib

    arrays = [array.int() for array in tensors(*sorted_csr(src, dst, nodes), starts)]
    return lambda: pyg_lib.sampler.random_walk(*arrays, 80)


def with_torch(src: Any, dst: Any, nodes: int, starts: Any, device: str = "cpu", **_: Any) -> Call:
    import torch

    indptr, indices, starts = (
        array.int() for array in tensors(*sorted_csr(src, dst, nodes), starts, device=device)
    )
    degree = indptr.diff()

    def walk() -> Any:
        visited = [starts]
        for _ in range(80):
            offset = (
                torch.rand(len(starts), device=device) * degree.index_select(0, visited[-1])
            ).int()
            visited.append(indices.index_select(0, indptr.index_select(0, visited[-1]) + offset))
        return torch.stack(visited, 1)

    return walk


for job in (uniform, node2vec, weighted):
    job.contender("hopkit")(ours)
    job.contender("hopkit, tensors")(ours_on_tensors)
    job.contender("DGL", "dgl")(with_dgl)
for job in (uniform, node2vec):
    job.contender("torch_cluster", "pyg")(with_torch_cluster)
uniform.contender("pyg-lib", "pyg")(with_pyg_lib)
uniform.contender("torch")(with_torch)
