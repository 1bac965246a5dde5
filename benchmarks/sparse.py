"""hopkit.sparse and relabel. A peer that gives a permutation carries it as the matrix's values."""

from typing import Any

import numpy as np

import workloads
from jobs import Call, Inputs, Job, Prepare, tensors

CASES = [("reference",), ("sorted",), ("star",), ("tenth",), ("cora",)]


def make_coo(name: str) -> Inputs:
    return dict(zip(("row", "col", "nodes"), workloads.graph(name), strict=True))


def make_csr(name: str) -> Inputs:
    """Each row's columns are in the order of the input."""
    import hopkit as hk

    row, col, nodes = workloads.graph(name)
    indptr = np.r_[0, np.cumsum(np.bincount(row, minlength=nodes))].astype(np.int32)
    return {"indptr": indptr, "indices": col[hk.sparse.sort(row)[1]], "nodes": nodes}


def sparse_job(
    name: str, make: Any, arguments: Any, cases: list[Any] = CASES, **options: Any
) -> Job:
    """`arguments` turns the inputs into those of the function of this name."""
    job = Job(name, make, cases, **options)

    @job.contender("hopkit")
    def ours(**inputs: Any) -> Call:
        import hopkit as hk

        function, given = getattr(hk.sparse, name, None) or getattr(hk, name), arguments(**inputs)
        return lambda: function(*given)

    return job


def scipy_kernel(job: Job) -> Any:
    """SciPy's own compiled routines, without the checks and copies of its classes."""

    def register(prepare: Prepare) -> None:
        def with_kernels(**inputs: Any) -> Call | None:
            from scipy.sparse import _sparsetools

            return prepare(_sparsetools, **inputs)

        job.contender("SciPy")(with_kernels)

    return register


def combined(row: Any, col: Any, nodes: int) -> Any:
    return row.astype(np.int64) * nodes + col


sort = sparse_job("sort", make_coo, lambda row, **_: [row])


@sort.contender("torch")
def sort_with_torch(row: Any, **_: Any) -> Call:
    (keys,) = tensors(row)
    return lambda: tuple(keys.sort(stable=True))


@sort.contender("NumPy")
def sort_with_numpy(row: Any, **_: Any) -> Call:
    return lambda: (row[order := np.argsort(row, kind="stable")], order)


coo_sort = sparse_job("coo_sort", make_coo, lambda row, col, **_: [row, col])


@coo_sort.contender("torch")
def coo_sort_with_torch(row: Any, col: Any, nodes: int) -> Call:
    row, col = tensors(row, col)

    def call() -> Any:
        keys, order = (row.long() << 32).bitwise_or_(col).sort(stable=True)
        return (keys >> 32).int(), keys.int(), order

    return call


@coo_sort.contender("NumPy")
def coo_sort_with_numpy(row: Any, col: Any, nodes: int) -> Call:
    return lambda: (
        row[order := np.argsort(combined(row, col, nodes), kind="stable")],
        col[order],
        order,
    )


coo_to_csr = sparse_job(
    "coo_to_csr",
    make_coo,
    lambda row, col, nodes: [row, col, (nodes, nodes)],
    traffic=lambda inputs: 20 * len(inputs["row"]),
)


@scipy_kernel(coo_to_csr)
def _(kernels: Any, row: Any, col: Any, nodes: int) -> Call:
    positions = np.arange(len(row))

    def call() -> Any:
        out = np.empty(nodes + 1, np.int32), np.empty_like(col), np.empty_like(positions)
        kernels.coo_tocsr(nodes, nodes, len(row), row, col, positions, *out)
        if not kernels.csr_has_sorted_indices(nodes, *out[:2]):
            kernels.csr_sort_indices(nodes, *out)
        return out[:2]

    return call


@coo_to_csr.contender("torch_sparse", "pyg")
def coo_to_csr_with_torch_sparse(row: Any, col: Any, nodes: int) -> Call:
    from torch_sparse import SparseTensor

    row, col, positions = tensors(row, col, np.arange(len(row)), long=True)
    return lambda: SparseTensor(row, None, col, positions, (nodes, nodes)).csr()[:2]


csr_transpose = sparse_job(
    "csr_transpose",
    make_csr,
    lambda indptr, indices, nodes: [indptr, indices, (nodes, nodes)],
    traffic=lambda inputs: 16 * len(inputs["indices"]),
)


@scipy_kernel(csr_transpose)
def _(kernels: Any, indptr: Any, indices: Any, nodes: int) -> Call:
    positions = np.arange(len(indices))

    def call() -> Any:
        out = np.empty_like(indptr), np.empty_like(indices), np.empty_like(positions)
        kernels.csr_tocsc(nodes, nodes, indptr, indices, positions, *out)
        return out

    return call


csr_to_coo = sparse_job("csr_to_coo", make_csr, lambda indptr, indices, **_: [indptr, indices])


@scipy_kernel(csr_to_coo)
def _(kernels: Any, indptr: Any, indices: Any, nodes: int) -> Call:
    def call() -> Any:
        row = np.empty_like(indices)
        kernels.expandptr(nodes, indptr, row)
        return row, indices.copy()

    return call


csr_sort = sparse_job("csr_sort", make_csr, lambda indptr, indices, **_: [indptr, indices])


@scipy_kernel(csr_sort)
def _(kernels: Any, indptr: Any, indices: Any, nodes: int) -> Call:
    def call() -> Any:
        out = indices.copy(), np.arange(len(indices))
        if not kernels.csr_has_sorted_indices(nodes, indptr, indices):
            kernels.csr_sort_indices(nodes, indptr, *out)
        return out[0]

    return call


def scipy_matrix(indptr: Any, indices: Any, nodes: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.arange(1, len(indices) + 1), indices, indptr), (nodes, nodes))


csr_slice_rows = sparse_job(
    "csr_slice_rows",
    make_csr,
    lambda indptr, indices, nodes: [indptr, indices, workloads.ids(nodes, nodes // 2)],
)


@csr_slice_rows.contender("SciPy")
def slice_with_scipy(indptr: Any, indices: Any, nodes: int) -> Call:
    matrix, rows = scipy_matrix(indptr, indices, nodes), workloads.ids(nodes, nodes // 2)
    return lambda: ((part := matrix[rows]).indptr, part.indices)


def queries(indptr: Any, indices: Any, nodes: int) -> list[Any]:
    """A quarter as many as there are entries. Half are entries."""
    positions = workloads.ids(len(indices), len(indices) // 4)
    row, col = (
        (np.searchsorted(indptr, positions, "right") - 1).astype(np.int32),
        indices[positions],
    )
    col[::2] = workloads.ids(nodes, len(col[::2]), 3)
    return [row, col]


def make_unique_csr(name: str) -> Inputs:
    """SciPy searches by bisection only in a sorted matrix without duplicates."""
    inputs = make_csr(name)
    matrix = scipy_matrix(**inputs)
    matrix.sum_duplicates()
    return inputs | {"indptr": matrix.indptr, "indices": matrix.indices}


csr_find = sparse_job(
    "csr_find",
    make_unique_csr,
    lambda **csr: [csr["indptr"], csr["indices"], *queries(**csr)],
    [case for case in CASES if case != ("sorted",)],
)


@csr_find.contender("SciPy")
def find_with_scipy(**csr: Any) -> Call:
    matrix, pairs = scipy_matrix(**csr), tuple(queries(**csr))
    return lambda: matrix[pairs] - 1


coalesce = sparse_job(
    "coalesce", make_coo, lambda row, col, **_: [row, col, np.ones(len(row), np.float32)]
)


@coalesce.contender("SciPy")
def coalesce_with_scipy(row: Any, col: Any, nodes: int) -> Call:
    from scipy.sparse import coo_array

    matrix = coo_array((np.ones(len(row), np.float32), (row, col)), (nodes, nodes))
    return lambda: ((merged := matrix.tocsr().tocoo(copy=False)).row, merged.col, merged.data)


@coalesce.contender("torch")
def coalesce_with_torch(row: Any, col: Any, nodes: int) -> Call:
    import torch

    (index,), values = tensors(np.stack([row, col]), long=True), torch.ones(len(row))
    return lambda: (
        *(merged := torch.sparse_coo_tensor(index, values, (nodes, nodes)).coalesce()).indices(),
        merged.values(),
    )


coo_is_sorted = sparse_job(
    "coo_is_sorted",
    make_coo,
    lambda row, col, **_: [row, col],
    [("reference",), ("sorted",), ("cora",)],
)


@coo_is_sorted.contender("NumPy")
def coo_is_sorted_with_numpy(row: Any, col: Any, **_: Any) -> Call:
    return lambda: not ((row[1:] < row[:-1]) | ((row[1:] == row[:-1]) & (col[1:] < col[:-1]))).any()


csr_is_sorted = sparse_job(
    "csr_is_sorted",
    make_csr,
    lambda indptr, indices, **_: [indptr, indices],
    [("reference",), ("sorted",), ("cora",)],
)


@scipy_kernel(csr_is_sorted)
def _(kernels: Any, indptr: Any, indices: Any, nodes: int) -> Call:
    return lambda: kernels.csr_has_sorted_indices(nodes, indptr, indices)


def make_sparse_ids(name: str, kind: str = "int64") -> Inputs:
    row, col, nodes = workloads.graph(name)
    labels = np.random.default_rng(0).integers(2**62, size=nodes)
    return {"src": labels[row], "dst": labels[col], "kind": kind}


def columns(src: Any, dst: Any, kind: str) -> list[Any]:
    import pandas as pd

    return [pd.Series(ids).astype(kind) for ids in (src, dst)]


relabel = sparse_job(
    "relabel", make_sparse_ids, columns, [("reference",), ("tenth",), ("cora",), ("tenth", "str")]
)


@relabel.contender("pandas")
def relabel_with_pandas(**inputs: Any) -> Call:
    import pandas as pd

    both = pd.concat(columns(**inputs))

    def call() -> Any:
        dense, labels = both.factorize(sort=True)
        return labels.to_numpy(), *np.split(dense, 2)

    return call
