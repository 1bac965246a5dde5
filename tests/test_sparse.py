import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import hopkit as hk
import reference
from hopkit import _core, sparse
from libraries import assert_same


def check_everything(lib, row, col, rows):
    """Every call that needs no array as long as the columns are many."""
    dtype, shape = row.dtype, (rows, int(col.max(initial=0)) + 1)
    indptr, indices, order = reference.csr(row, col, rows)
    indptr = indptr.astype(dtype)
    assert_same(lib.get(sparse.coo_sort(lib(row), lib(col))), (row[order], indices, order))
    assert_same(lib.get(sparse.coo_to_csr(lib(row), lib(col), shape)), (indptr, indices, order))
    assert sparse.coo_is_sorted(lib(row), lib(col)) is bool((order == np.arange(len(row))).all())

    by_row = np.argsort(row, kind="stable")
    loose = col[by_row]
    matrix = lib(indptr), lib(loose)
    assert_same(lib.get(sparse.csr_to_coo(*matrix)), (row[by_row], loose))
    assert_same(lib.get(sparse.csr_sort(*matrix)), (indices, np.lexsort((loose, row[by_row]))))
    assert sparse.csr_is_sorted(*matrix) is np.array_equal(loose, indices)
    assert sparse.csr_is_sorted(lib(indptr), lib(indices))

    listed = np.random.default_rng(0).integers(rows, size=9)
    positions = np.concatenate(
        [np.arange(indptr[r], indptr[r + 1], dtype=np.int64) for r in listed]
    )
    new_indptr = np.concatenate([[0], np.cumsum(np.diff(indptr)[listed])]).astype(dtype)
    assert_same(
        lib.get(sparse.csr_slice_rows(*matrix, lib(listed))),
        (new_indptr, loose[positions], positions),
    )

    queries = np.r_[row[:300], row[:300]], np.r_[col[:300], col[:300] ^ 1]
    for columns in (loose, indices):
        first = {
            pair: i
            for i, pair in reversed(
                list(enumerate(zip(row[by_row].tolist(), columns.tolist(), strict=True)))
            )
        }
        expected = [
            first.get(pair, -1) for pair in zip(*(q.tolist() for q in queries), strict=True)
        ]
        assert_same(
            lib.get(sparse.csr_find(lib(indptr), lib(columns), *map(lib, queries))),
            np.array(expected, np.int64),
        )

    pairs, counts = np.unique(np.stack([row, col]), axis=1, return_counts=True)
    assert_same(
        lib.get(sparse.coalesce(lib(row), lib(col), lib(np.ones(len(row), np.int64)))),
        (*pairs, counts),
    )


@st.composite
def entries(draw):
    dtype = draw(st.sampled_from([np.int32, np.int64]))
    rows = draw(st.integers(1, 12))
    top = draw(st.sampled_from([3, 1000, np.iinfo(dtype).max - 1]))
    pairs = draw(st.lists(st.tuples(st.integers(0, rows - 1), st.integers(0, top)), max_size=70))
    return *np.array(pairs, dtype).reshape(-1, 2).T, rows


@given(entries(), st.sampled_from([0, 2, 30]), st.booleans())
def test_any_small_matrix(lib, matrix, leaf, wide):
    _core.set_switches(sort_leaf=leaf, wide_edge_ids=wide)
    check_everything(lib, *matrix)


def pattern(name, count):
    rng = np.random.default_rng(0)
    row, col = reference.skewed_edges(900, count)
    if name == "star":
        row[::2], col[1::2] = 5, 5
    elif name == "one pair":
        row[:], col[:] = 3, 4
    elif name == "one row":
        row[:] = 899
    elif name == "huge columns":
        col = rng.integers(2**62, size=900)[col] + rng.integers(3, size=count)
    elif name == "two scales":
        col = col * 2**52 + rng.integers(2**20, size=count)
    order = {
        "sorted": np.lexsort((col, row)),
        "by column": np.argsort(col),
        "by row": np.argsort(row),
    }.get(name, slice(None))
    return row[order], col[order]


PATTERNS = [
    "shuffled",
    "sorted",
    "by column",
    "by row",
    "star",
    "one pair",
    "one row",
    "huge columns",
    "two scales",
]


@pytest.mark.per_device
@pytest.mark.parametrize("name", PATTERNS)
def test_patterns_that_take_each_path_of_the_sort(lib, instruction_sets, name):
    row, col = pattern(name, 40_000 if lib.device == "cpu" else 5000)
    for leaf, _ in zip((100, 0, 3000), instruction_sets, strict=False):
        _core.set_switches(sort_leaf=leaf)
        hk.set_num_threads(3)
        check_everything(lib, row, col, 900)


@pytest.mark.per_device
@pytest.mark.large
@pytest.mark.parametrize("name", PATTERNS)
def test_large_input_equals_numpy(lib, name):
    row, col = pattern(name, 600_000)
    assert_same(
        lib.get(sparse.coo_to_csr(lib(row), lib(col), (900, 2**63 - 1))),
        reference.csr(row, col, 900),
    )


@given(
    st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3)),
    st.sampled_from([0, 2]),
    st.booleans(),
)
def test_sort_is_stable_over_the_whole_range(lib, keys, leaf, check):
    _core.set_switches(sort_leaf=leaf)
    for array in (np.array(keys, np.int64), np.array(keys, np.int64).astype(np.int32)):
        order = np.argsort(array, kind="stable")
        assert_same(lib.get(sparse.sort(lib(array), check=check)), (array[order], order))


@pytest.mark.per_device
@pytest.mark.parametrize("leaf", [0, 50])
def test_rows_times_columns_can_pass_two_to_the_63(lib, leaf):
    _core.set_switches(sort_leaf=leaf)
    rng = np.random.default_rng(0)
    row, col = rng.integers(2**63 - 1, size=40)[rng.integers(40, size=(2, 3000))]
    order = np.lexsort((col, row))
    assert_same(lib.get(sparse.coo_sort(lib(row), lib(col))), (row[order], col[order], order))
    assert_same(
        lib.get(sparse.coalesce(lib(row), lib(col))[:2]),
        tuple(np.unique(np.stack([row, col]), axis=1)),
    )


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("count", [0, 1, 5000, 50_000])
def test_transpose_equals_scipy(lib, dtype, count):
    row, col = reference.skewed_edges(700, count)
    indptr = reference.csr(row, col, 700)[0].astype(dtype)
    expected = scipy.sparse.csr_array(
        (np.arange(count), col.astype(dtype), indptr), shape=(700, 800)
    ).tocsc()
    actual = lib.get(sparse.csr_transpose(lib(indptr), lib(col, dtype), (700, 800)))
    assert_same(
        actual, (expected.indptr.astype(dtype), expected.indices.astype(dtype), expected.data)
    )


@pytest.mark.parametrize("reduce", reference.REDUCERS)
def test_coalesce_reduces_rows_of_values(lib, reduce):
    row, col = reference.skewed_edges(8, 200)
    values = np.random.default_rng(0).integers(-9, 9, (200, 2, 3)).astype(np.float64)
    pairs, index = np.unique(np.stack([row, col]), axis=1, return_inverse=True)
    expected = reference.reduce_rows(values, index, pairs.shape[1], reduce)
    assert_same(
        lib.get(sparse.coalesce(lib(row), lib(col), lib(values), reduce)), (*pairs, expected)
    )
    assert sparse.coalesce(lib(row), lib(col))[2] is None


def test_each_index_array_keeps_its_own_dtype(lib):
    row, col, _ = lib.get(sparse.coo_sort(lib([1, 0], np.int32), lib([2**40, 1])))
    assert_same((row, col), (np.int32([0, 1]), np.array([1, 2**40])))
    assert_same(lib.get(sparse.sort(lib([2**32 - 1, 1], np.uint32)))[0], np.array([1, 2**32 - 1]))


def test_a_matrix_without_rows(lib):
    none = np.zeros(0, np.int64)
    assert_same(lib.get(sparse.coo_to_csr(lib(none), [], (0, 0))), (np.array([0]), none, none))
    assert_same(
        lib.get(sparse.csr_transpose(lib([0]), [], (0, 2))), (np.array([0, 0, 0]), none, none)
    )
    assert_same(lib.get(sparse.csr_slice_rows(lib([0]), [], [])), (np.array([0]), none, none))


CSR_CALLS = {
    "csr_to_coo": sparse.csr_to_coo,
    "csr_sort": sparse.csr_sort,
    "csr_is_sorted": sparse.csr_is_sorted,
    "csr_transpose": lambda indptr, *rest, **options: sparse.csr_transpose(
        indptr, *rest, (max(indptr.shape[0] - 1, 0), 9), **options
    ),
    "csr_slice_rows": lambda *matrix: sparse.csr_slice_rows(*matrix, [0]),
    "csr_find": lambda *matrix, **options: sparse.csr_find(*matrix, [0], [0], **options),
    "from_csr": lambda *matrix: hk.Graph.from_csr(*matrix, 9),
}


@pytest.mark.per_device
@pytest.mark.parametrize("call", CSR_CALLS)
@pytest.mark.parametrize(
    ("indptr", "indices", "error", "message"),
    [
        ([], [], ValueError, "indptr must start at 0, but is empty"),
        ([0], [1], ValueError, "indptr has no rows, but indices has 1 entries"),
        ([1, 2], [1, 2], ValueError, "indptr must start at 0, but starts at 1"),
        ([0, 2**40, 2], [1, 2], ValueError, rf"indptr\[1\] is {2**40} and the next is 2"),
        ([0, -5, 2], [1, 2], ValueError, "indptr must never decrease"),
        ([0, 3], [1, 2], ValueError, r"end at len\(indices\), which is 2, but ends at 3"),
        ([[0, 2]], [1, 2], ValueError, "indptr must be 1-D"),
        ([0, 2], [1, -2], IndexError, r"indices\[1\] is -2"),
    ],
)
def test_a_malformed_matrix_is_reported(lib, call, indptr, indices, error, message):
    with pytest.raises(error, match=message):
        CSR_CALLS[call](lib(indptr, np.int64), lib(indices, np.int64))
    assert sparse.csr_is_sorted(lib([0, 2]), lib([1, 2]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda a: sparse.coo_to_csr(a([0, 3]), [0, 0], (3, 3)),
            IndexError,
            r"row\[1\] is 3, but shape gives 3 rows",
        ),
        (
            lambda a: sparse.coo_to_csr(a([0, 0]), [2**33, 0], (3, 3)),
            IndexError,
            rf"col\[0\] is {2**33}, but shape gives 3 columns",
        ),
        (
            lambda a: sparse.coo_to_csr(a([0]), [0], 3),
            ValueError,
            "shape must be a pair of integers",
        ),
        (lambda a: sparse.coo_to_csr(a([0]), [0], (1, -1)), ValueError, "shape must be at least 0"),
        (lambda a: sparse.coo_to_csr(a([0]), [0], (2**63 - 1, 1)), MemoryError, r"2\^56 bytes"),
        (
            lambda a: sparse.coo_sort(a([0, 1]), [0]),
            ValueError,
            "row and col must be equally long, but have 2 and 1",
        ),
        (lambda a: sparse.coo_sort(a([0, -1]), [0, 0]), IndexError, r"row\[1\] is -1"),
        (lambda a: sparse.sort(a([1, 2**63], np.uint64)), IndexError, rf"keys\[1\] is {2**63}"),
        (
            lambda a: sparse.sort(a([1.0])),
            TypeError,
            "keys must hold integer ids, but has dtype float64",
        ),
        (
            lambda a: sparse.csr_transpose(a([0, 1]), [4], (1, 4)),
            IndexError,
            r"indices\[0\] is 4, but shape gives 4 columns",
        ),
        (
            lambda a: sparse.csr_transpose(a([0, 1]), [0], (2, 4)),
            ValueError,
            "shape gives 2 rows, but indptr has 1",
        ),
        (
            lambda a: sparse.csr_slice_rows(a([0, 1]), [0], [0, 1]),
            IndexError,
            r"rows\[1\] is 1, but the matrix has 1 rows",
        ),
        (
            lambda a: sparse.csr_find(a([0, 1]), [0], [1], [0]),
            IndexError,
            r"row\[0\] is 1, but the matrix has 1 rows",
        ),
        (lambda a: sparse.csr_find(a([0, 1]), [0], [0], [0, 0]), ValueError, "equally long"),
        (
            lambda a: sparse.coalesce(a([0, 1]), [0, 0], [1.0]),
            ValueError,
            "values must have one row for each of the 2 entries",
        ),
    ],
)
def test_bad_ids_and_shapes_are_reported(lib, call, error, message):
    with pytest.raises(error, match=message):
        call(lib)
    assert_same(lib.get(sparse.sort(lib([1, 0])))[0], [0, 1])


def test_unchecked_entries_outside_the_shape_come_last(lib):
    indptr, indices, order = lib.get(
        sparse.coo_to_csr(lib([1, -1, 0, 1, 7]), lib([1, 0, 1, 9, 0]), (2, 2), check=False)
    )
    assert_same((indptr, indices[:2], order), ([0, 1, 2], [1, 1], [2, 0, 1, 3, 4]))
    indptr, indices, order = lib.get(
        sparse.csr_transpose(lib([0, 2, 3]), lib([5, 1, 0]), (2, 2), check=False)
    )
    assert_same((indptr, indices[:2], order), ([0, 1, 2], [1, 0], [2, 1, 0]))
    assert_same(
        lib.get(
            sparse.csr_find(lib([0, 2]), lib([5, 1]), lib([0, 4, -1]), lib([1, 1, 1]), check=False)
        ),
        [1, -1, -1],
    )


@pytest.mark.per_device
@pytest.mark.parametrize("call", ["csr_to_coo", "csr_sort", "csr_transpose", "csr_find"])
def test_an_unchecked_malformed_indptr_touches_no_other_memory(lib, call):
    matrix = lib([2**50, -7, 900, 3, -(2**60)]), lib(np.arange(1000) % 9)
    if lib.device == "cpu":
        with pytest.raises(ValueError, match="never decrease"):
            CSR_CALLS[call](*matrix, check=False)
    else:
        assert len(lib.get(CSR_CALLS[call](*matrix, check=False))) in (1, 2, 3)
