"""COO and CSR operations on plain arrays, on the CPU and the GPU.

Index arrays keep int32 or int64 as given, and other integer dtypes become int64. Every sort is
stable and keeps duplicates, and its `perm` (int64) reorders values as `values[perm]`.

An `indptr` must be 1-D, start at 0, never decrease and end at `len(indices)`, or it is a
`ValueError`. A negative index, or one outside `shape`, is an `IndexError`. With `check=False` a
call on a GPU does not wait to find these out.
"""

from hopkit import _core
from hopkit._arrays import Array, place_for
from hopkit._messages import Reduction

__all__ = [
    "coalesce",
    "coo_is_sorted",
    "coo_sort",
    "coo_to_csr",
    "csr_find",
    "csr_is_sorted",
    "csr_slice_rows",
    "csr_sort",
    "csr_to_coo",
    "csr_transpose",
    "sort",
]


def sort(keys: Array, *, check: bool = True) -> tuple[Array, Array]:
    """Sort integers, which may be negative. Returns `(sorted, perm)`.

    >>> hk.sparse.sort([3, -1, 3, 0])
    (array([-1,  0,  3,  3]), array([1, 3, 0, 2]))
    """
    return _core.sort(place_for(None, keys), keys, check)


def coo_sort(row: Array, col: Array, *, check: bool = True) -> tuple[Array, Array, Array]:
    """Sort entries by row, then column. Returns `(row, col, perm)`.

    >>> hk.sparse.coo_sort([1, 0, 1], [2, 5, 0])
    (array([0, 1, 1]), array([5, 0, 2]), array([1, 2, 0]))
    """
    return _core.coo_sort(place_for(None, row, col), row, col, check)


def coo_to_csr(
    row: Array, col: Array, shape: tuple[int, int], *, check: bool = True
) -> tuple[Array, Array, Array]:
    """Returns `(indptr, indices, perm)`, with each row's columns sorted.

    With `check=False`, entries outside `shape` come last, after `indptr[-1]`.

    >>> hk.sparse.coo_to_csr([2, 0, 2], [1, 1, 0], (3, 2))
    (array([0, 1, 1, 3]), array([1, 0, 1]), array([1, 2, 0]))
    """
    return _core.coo_to_csr(place_for(None, row, col), row, col, shape, check)


def csr_to_coo(indptr: Array, indices: Array, *, check: bool = True) -> tuple[Array, Array]:
    """Returns `(row, col)`, in the same order.

    >>> hk.sparse.csr_to_coo([0, 1, 1, 3], [1, 0, 1])
    (array([0, 2, 2]), array([1, 0, 1]))
    """
    return _core.csr_to_coo(place_for(None, indptr, indices), indptr, indices, check)


def csr_sort(indptr: Array, indices: Array, *, check: bool = True) -> tuple[Array, Array]:
    """Sort each row's columns. Returns `(indices, perm)`.

    >>> hk.sparse.csr_sort([0, 2, 3], [7, 4, 1])
    (array([4, 7, 1]), array([1, 0, 2]))
    """
    return _core.csr_sort(place_for(None, indptr, indices), indptr, indices, check)


def csr_transpose(
    indptr: Array, indices: Array, shape: tuple[int, int], *, check: bool = True
) -> tuple[Array, Array, Array]:
    """Transpose a matrix of this `shape`. Returns `(indptr, indices, perm)`, with sorted columns.

    With `check=False`, entries outside `shape` come last, after `indptr[-1]`.

    >>> hk.sparse.csr_transpose([0, 2, 3], [2, 0, 2], (2, 3))
    (array([0, 1, 1, 3]), array([0, 0, 1]), array([1, 0, 2]))
    """
    return _core.csr_transpose(place_for(None, indptr, indices), indptr, indices, shape, check)


def csr_slice_rows(indptr: Array, indices: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Take `rows`, in that order and with any repeats. Returns `(indptr, indices, perm)`.

    >>> hk.sparse.csr_slice_rows([0, 2, 3], [7, 4, 1], [1, 0])
    (array([0, 1, 3]), array([1, 7, 4]), array([2, 0, 1]))
    """
    return _core.csr_slice_rows(place_for(None, indptr, indices, rows), indptr, indices, rows)


def csr_find(indptr: Array, indices: Array, row: Array, col: Array, *, check: bool = True) -> Array:
    """The first position in `indices` of each (row, col), or -1. Rows need not be sorted.

    Each call reads the whole matrix. For many small calls, use `Graph.find_edges`.

    >>> hk.sparse.csr_find([0, 2, 3], [7, 4, 1], [0, 1], [4, 4])
    array([ 1, -1])
    """
    return _core.csr_find(
        place_for(None, indptr, indices, row, col), indptr, indices, row, col, check
    )


def coalesce(
    row: Array, col: Array, values: Array | None = None, reduce: Reduction = "sum"
) -> tuple[Array, Array, Array | None]:
    """Merge duplicate entries. Returns `(row, col, values)`, sorted and unique.

    `values` is `[entries, ...]`, of any dtype that `hopkit.aggregate` takes.

    >>> hk.sparse.coalesce([1, 0, 1], [2, 5, 2], [1.0, 2.0, 4.0])
    (array([0, 1]), array([5, 2]), array([2., 5.]))
    """
    return _core.coalesce(place_for(None, row, col, values), row, col, values, reduce)


def coo_is_sorted(row: Array, col: Array) -> bool:
    """Whether the entries are in order of row, then column. Duplicates may be present."""
    return bool(_core.coo_is_sorted(place_for(None, row, col), row, col))


def csr_is_sorted(indptr: Array, indices: Array) -> bool:
    """Whether each row's columns are in order. Duplicates may be present."""
    return bool(_core.csr_is_sorted(place_for(None, indptr, indices), indptr, indices))
