"""The jobs that run on a GPU, on tensors. Contenders named "hopkit, ..." sweep tuning switches."""

from functools import partial
from typing import Any

import numpy as np

import messages
import sparse
import walks
from cusparse import ALGORITHMS, spmm
from jobs import Call, Job, Prepare, tensors


def add_sweep(job: Job, ours: Prepare, **switches: list[int]) -> None:
    def switched(setting: dict[str, int], **inputs: Any) -> Call:
        from hopkit import _core

        call = ours(**inputs)

        def call_switched() -> Any:
            _core.set_switches(**setting)
            result = call()
            _core.set_switches()
            return result

        return call_switched

    job.contender("hopkit")(ours)
    for name, values in switches.items():
        for value in values:
            job.contender(f"hopkit, {name}={value}")(partial(switched, {name: value}))


def first_walks(prepare: Prepare) -> Prepare:
    """Copies only a sample of the walks to the host for checking."""

    def prepare_sample(**inputs: Any) -> Call:
        call = prepare(**inputs, device="cuda")
        return lambda: call()[:2000]

    return prepare_sample


options = {"check": walks.check, "steps": walks.steps, "on_gpu": True}
uniform = Job(
    "GPU uniform walks", walks.make, [("reference", 10**7), ("blogcatalog", 10**4)], **options
)
biased = Job(
    "GPU node2vec",
    walks.make,
    [("reference", 10**6, *bias) for bias in [(2, 4), (1, 0.5), (0.25, 0.25)]],
    **options,
)
weighted = Job("GPU weighted walks", walks.make, [("reference", 10**6, 1, 1, True)], **options)
for job in (uniform, biased, weighted):
    add_sweep(job, first_walks(walks.ours_on_tensors), walk_block=[64])
uniform.contender("torch")(first_walks(walks.with_torch))

aggregate = Job(
    "GPU aggregate",
    messages.make,
    [
        *(("reference", width) for width in (16, 32, 64, 100, 128, 256, 512)),
        ("reference", 64, "sum", "weighted"),
        ("reference", 64, "max"),
        ("star", 64),
        ("grid", 64),
        ("mini-batch", 100),
        ("blogcatalog", 128),
        ("cora", 1433),
    ],
    messages.check,
    messages.traffic,
    on_gpu=True,
)
add_sweep(
    aggregate,
    partial(messages.ours_on_tensors, device="cuda"),
    reduce_lanes=[4, 16, 32],
    reduce_piece=[64, 512],
)
aggregate.contender("torch embedding_bag")(partial(messages.with_embedding_bag, device="cuda"))


def with_cusparse(
    algorithm: int, src: Any, dst: Any, nodes: int, x: Any, edge: Any, reduce: str
) -> Call | None:
    if reduce != "sum":
        return None
    matrix = messages.in_matrix(src, dst, nodes, edge)
    return spmm(algorithm, *tensors(matrix.indptr, matrix.indices, matrix.data, x, device="cuda"))


for name, algorithm in ALGORITHMS.items():
    aggregate.contender(f"cuSPARSE {name}")(partial(with_cusparse, algorithm))

to_csr = Job(
    "GPU coo_to_csr",
    sparse.make_coo,
    [("reference",), ("sorted",), ("star",), ("cora",)],
    traffic=sparse.coo_to_csr.traffic,
    on_gpu=True,
)


@to_csr.contender("hopkit")
def our_csr(row: Any, col: Any, nodes: int) -> Call:
    import hopkit as hk

    row, col = tensors(row, col, device="cuda")
    return lambda: hk.sparse.coo_to_csr(row, col, (nodes, nodes))


@to_csr.contender("torch")
def csr_with_torch(row: Any, col: Any, nodes: int) -> Call:
    import torch

    row, col = tensors(row, col, device="cuda")

    def call() -> Any:
        keys, order = torch.add(col, row.long(), alpha=2**32).sort(stable=True)
        return (
            torch.searchsorted(keys, torch.arange(nodes + 1, device="cuda") << 32, out_int32=True),
            keys.int(),
            order,
        )

    return call


@to_csr.contender("CuPy")
def csr_with_cupy(row: Any, col: Any, nodes: int) -> Call:
    import cupy
    import cupyx.cusparse
    import cupyx.scipy.sparse

    parts = cupy.arange(len(row), dtype=np.float32), (cupy.asarray(row), cupy.asarray(col))

    def call() -> Any:
        matrix = cupyx.scipy.sparse.coo_matrix(parts, (nodes, nodes), copy=True)
        cupyx.cusparse.coosort(matrix)
        matrix = cupyx.cusparse.coo2csr(matrix)
        return matrix.indptr, matrix.indices

    return call
