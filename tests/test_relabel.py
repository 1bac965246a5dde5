import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopkit as hk
from libraries import assert_same


def check(lib, *arrays):
    labels, *dense = lib.get(hk.relabel(*map(lib, arrays)))
    assert labels.tolist() == sorted(
        {value for array in arrays for value in array.ravel().tolist()}
    )
    assert [labels[ids].tolist() for ids in dense] == [array.tolist() for array in arrays]
    assert all(ids.dtype == np.int64 for ids in dense)


@given(
    st.lists(
        st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 2)), min_size=1, max_size=3
    )
)
def test_any_integers(lib, lists):
    check(lib, *(np.array(values, np.int64) for values in lists))


@pytest.mark.per_device
@pytest.mark.parametrize("distinct", [10, 45_000])
def test_few_or_many_distinct_ids(lib, distinct):
    rng = np.random.default_rng(0)
    check(
        lib,
        (rng.integers(2**30, size=distinct) << 32)[rng.integers(distinct, size=(2, 50_000))],
        np.int16([3, -1]),
    )


def test_unsigned_hashes_sort_as_unsigned(lib):
    check(lib, np.uint64([2**64 - 1, 5, 2**63]), np.int32([7]))
    check(lib, np.uint64([5]), np.int32([-7]))
    with pytest.raises(ValueError, match="no integer dtype holds both"):
        hk.relabel(lib([2**63], np.uint64), [-1])


WORDS = ["b", "é", "", "b", "B", "10", "9"]
TEXT_COLUMNS = [
    WORDS,
    np.array(WORDS),
    np.array(WORDS, np.dtypes.StringDType()),
    *(
        pd.Series(WORDS, dtype=dtype)
        for dtype in ("str", "string[python]", "category", pd.ArrowDtype(pa.string()), object)
    ),
    pd.Series(WORDS).astype(pd.CategoricalDtype(["unused", *dict.fromkeys(WORDS)])),
    pl.Series(WORDS),
    pl.Series(WORDS, dtype=pl.Categorical),
    pa.chunked_array([WORDS[:2], WORDS[2:]]),
    pa.array(WORDS).dictionary_encode(),
]


@pytest.mark.parametrize("column", TEXT_COLUMNS)
def test_text_columns(column):
    labels, dense, other, empty = hk.relabel(column, ["a\0", "b"], [])
    assert labels.tolist() == sorted({*WORDS, "a\0"})
    assert (labels[dense].tolist(), labels[other].tolist()) == (WORDS, ["a\0", "b"])
    assert_same(empty, np.zeros(0, np.int64))


@pytest.mark.parametrize("ids", [("ann", "bob", "cy"), (7, 10**15 + 1, 2**62 + 1)])
@pytest.mark.parametrize(
    "read",
    [
        pd.read_csv,
        lambda file: pd.read_csv(file, dtype_backend="numpy_nullable"),
        lambda file: pd.read_csv(file, dtype_backend="pyarrow"),
        lambda file: pd.read_csv(file).astype("category"),
        pl.read_csv,
    ],
)
def test_an_edge_list_as_dataframes_read_it(ids, read):
    text = "source,target\n{2},{0}\n{0},{1}\n".format(*ids)
    table = read(io.StringIO(text))
    labels, src, dst = hk.relabel(table["source"], table["target"])
    assert tuple(labels.tolist()) == ids
    assert_same(hk.Graph(src, dst, len(labels)).edges(), ([2, 0], [0, 1]))

    gappy = read(io.StringIO(f"{text}{ids[0]},\n"))
    with pytest.raises(ValueError, match=r"id_arrays\[1\]\[2\] is missing"):
        hk.relabel(gappy["source"], gappy["target"])


@pytest.mark.parametrize(
    ("arrays", "error", "message"),
    [
        ((), TypeError, "at least one array"),
        ((["a", 1],), TypeError, "mix int and str"),
        (([1, "a"],), TypeError, "mix int and str"),
        ((["1"], [1]), TypeError, "mix int and str"),
        ((["a", b"a"],), TypeError, "mix bytes and str"),
        (([1.5],), TypeError, "dtype float64"),
        (([None, "a"],), ValueError, r"id_arrays\[0\]\[0\] is missing"),
        ((["a", float("nan")],), ValueError, r"id_arrays\[0\]\[1\] is missing"),
        ((np.array([1, np.nan]),), ValueError, r"id_arrays\[0\]\[1\] is missing"),
    ],
)
def test_ambiguous_ids_are_explained(arrays, error, message):
    with pytest.raises(error, match=message):
        hk.relabel(*arrays)
