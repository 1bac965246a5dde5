import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import hopkit as hk
import reference
from hopkit import _core
from libraries import BFLOAT16, assert_same

FLOATS = [np.dtype(np.float16), BFLOAT16, np.dtype(np.float32), np.dtype(np.float64)]
DTYPES = [*FLOATS, np.dtype(np.int32), np.dtype(np.int64)]
TOLERANCE = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 2e-5, "float64": 1e-12}


def random_values(rng, shape, dtype):
    """Never near zero, so that they can divide."""
    sizes = rng.integers(1, 9, shape) if dtype.kind == "i" else rng.uniform(0.5, 2, shape)
    return (sizes * rng.choice([-1, 1], shape)).astype(dtype)


def assert_close(actual, expected, dtype):
    assert actual.dtype == dtype
    assert actual.shape == expected.shape
    tolerance = TOLERANCE.get(np.dtype(dtype).name, 0)
    np.testing.assert_allclose(
        actual.astype(np.float64), expected, rtol=tolerance, atol=min(tolerance, 2e-5) * 10
    )


def check(lib, src, dst, counts, x, edge, op="mul", reduce="sum", dtype=None):
    arrays = [None if a is None else lib(a) for a in (x, edge)]
    actual = lib.get(hk.aggregate(lib.graph(src, dst, counts), *arrays, op=op, reduce=reduce))
    expected = reference.aggregate(src, dst, counts[1], x, edge, op, reduce)
    own = (edge if x is None else x).dtype
    assert_close(
        actual,
        expected,
        dtype or (expected.dtype if own.kind == "i" and expected.dtype.kind == "f" else own),
    )


@pytest.mark.per_device
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("reduce", reference.REDUCERS)
def test_every_operator_and_broadcast(lib, instruction_sets, dtype, reduce):
    rng = np.random.default_rng(0)
    src, dst = reference.skewed_edges(20, 150)
    _core.set_switches(reduce_piece=16)
    for _ in instruction_sets:
        for heads, depth in [(1, 1), (3, 5), (5, 16)]:
            x = random_values(rng, (20, heads, depth), dtype)
            check(lib, src, dst, (20, 20), x, None, reduce=reduce)
            for shape in [(), (heads,), (heads, depth)]:
                edge = random_values(rng, (150, *shape), dtype)
                check(lib, src, dst, (20, 20), None, edge, reduce=reduce)
                for op in reference.OPERATORS:
                    check(lib, src, dst, (20, 20), x, edge, op, reduce)


@pytest.mark.per_device
@pytest.mark.parametrize("width", [0, 1, 3, 8, 16, 17, 33, 48, 64, 65, 100, 129, 144, 200, 1433])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_any_width(lib, instruction_sets, width, dtype):
    rng = np.random.default_rng(width)
    src, dst = reference.skewed_edges(12, 90)
    x = random_values(rng, (12, width), np.dtype(dtype))
    for piece, _ in enumerate(instruction_sets):
        _core.set_switches(reduce_piece=7 * piece)
        check(lib, src, dst, (12, 12), x, None, reduce="max")
        check(lib, src, dst, (12, 12), x, random_values(rng, 90, x.dtype), reduce="mean")
        check(lib, src, dst, (12, 12), x, random_values(rng, (90, width), x.dtype), "add")


@given(data=st.data())
def test_any_small_bipartite_graph(lib, data):
    counts = data.draw(st.integers(1, 8)), data.draw(st.integers(1, 30))
    pairs = data.draw(
        st.lists(st.tuples(*(st.integers(0, count - 1) for count in counts)), max_size=60)
    )
    src, dst = np.array(pairs, np.int64).reshape(-1, 2).T
    _core.set_switches(
        reduce_piece=data.draw(st.integers(0, 6)), wide_edge_ids=data.draw(st.booleans())
    )
    dtype, rng = data.draw(st.sampled_from(DTYPES)), np.random.default_rng(0)
    x, edge = (
        random_values(rng, (counts[0], 2, 4), dtype),
        random_values(rng, (len(src), 2, 1, 1), dtype),
    )
    check(
        lib, src, dst, counts, x, edge, reduce=data.draw(st.sampled_from(list(reference.REDUCERS)))
    )


@pytest.mark.parametrize("counts", [(0, 0), (0, 3), (3, 0), (2, 3)])
@pytest.mark.parametrize("reduce", reference.REDUCERS)
def test_nothing_to_reduce_gives_zero(lib, counts, reduce):
    out = hk.aggregate(
        lib.graph([], [], counts), lib(np.ones((counts[0], 2))), lib(np.ones(0)), reduce=reduce
    )
    assert_same(lib.get(out), np.zeros((counts[1], 2)))


@pytest.mark.per_device
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("piece", [0, 1])
def test_extremes_keep_negatives_infinities_and_nan(lib, instruction_sets, dtype, piece):
    _core.set_switches(reduce_piece=piece)
    g = lib.graph([0] * 9, [0, 0, 1, 2, 2, 2, 3, 3, 4], 6)
    values = np.array([-3, -2, -np.inf, 1, np.nan, 5, np.inf, 1, np.nan])[:, None] * np.ones(24)
    expected = np.array([-2, -np.inf, np.nan, np.inf, np.nan, 0])[:, None] * np.ones(24)
    for _ in instruction_sets:
        for sign, reduce in [(1, "max"), (-1, "min")]:
            out = lib.get(hk.aggregate(g, edge=lib(sign * values, dtype), reduce=reduce))
            assert_same(out.astype(np.float64), sign * expected)


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_half_precision_accumulates_in_float32(lib, dtype):
    g = lib.graph(np.zeros(100_000), np.zeros(100_000))
    assert_same(
        lib.get(hk.aggregate(g, lib([[1, 1]], dtype), reduce="mean")), np.ones((1, 2), dtype)
    )


def test_integers_are_exact_beyond_float64(lib):
    g = lib.graph([0, 1], [0, 0])
    x = lib([2**62 + 1, 2])
    assert_same(lib.get(hk.aggregate(g, x)), np.array([2**62 + 3, 0]))
    assert_same(lib.get(hk.aggregate(g, x, reduce="max")), np.array([2**62 + 1, 0]))


@pytest.mark.parametrize(
    ("x", "edge", "result"),
    [
        ("float16", "float32", "float32"),
        ("float32", "float16", "float32"),
        ("float16", BFLOAT16, "float32"),
        ("float64", "float16", "float64"),
        ("float64", "float32", "float64"),
        ("float32", "int64", "float32"),
        ("int32", "int64", "int64"),
        ("int64", "int32", "int64"),
        ("int32", "float32", "float64"),
        ("float32", "float64", None),
        ("float16", "float64", None),
    ],
)
@pytest.mark.parametrize("edge_shape", [(), (19,)])
def test_mixed_dtypes_promote(lib, instruction_sets, x, edge, result, edge_shape):
    rng = np.random.default_rng(0)
    src, dst = reference.skewed_edges(9, 40)
    arrays = (
        random_values(rng, (9, 19), np.dtype(x)),
        random_values(rng, (40, *edge_shape), np.dtype(edge)),
    )
    for _ in instruction_sets:
        check(
            lib, src, dst, (9, 9), *arrays, dtype=result or (x if lib.module == "numpy" else edge)
        )


def test_a_list_of_weights_is_not_rounded_to_the_features_dtype(lib):
    out = hk.aggregate(lib.graph([0], [0]), lib([2**-10], np.float16), [2.0**20])
    assert_same(lib.get(out), np.float16([1024]))


@pytest.mark.parametrize("shape", [(), (3,)])
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_edge_weights_give_the_same_result(lib, shape, dtype):
    rng = np.random.default_rng(0)
    src, dst = reference.skewed_edges(30, 300)
    x, edge = (
        lib(rng.normal(size=(30, 3, 4)), np.float32),
        lib(rng.normal(size=(300, *shape)), dtype),
    )
    for order in (np.arange(300), np.lexsort((src, dst))):
        g = lib.graph(src[order], dst[order], 30)
        prepared = hk.EdgeWeights(g, edge)
        for features in (x, None):
            assert_same(
                *(lib.get(hk.aggregate(g, features, given, op="sub")) for given in (prepared, edge))
            )


@pytest.mark.per_device
@pytest.mark.parametrize("piece", [0, 2])
def test_a_star_agrees_with_scipy_and_repeats_bit_for_bit(lib, piece):
    _core.set_switches(reduce_piece=piece)
    rng = np.random.default_rng(0)
    src, dst = reference.skewed_edges(2000, 40_000)
    dst[::2] = 7
    x, weight = (
        rng.normal(size=(2000, 12)).astype(np.float32),
        rng.normal(size=40_000).astype(np.float32),
    )
    results = []
    for threads in (1, 2, 5):
        hk.set_num_threads(threads)
        results.append(lib.get(hk.aggregate(lib.graph(src, dst, 2000), lib(x), lib(weight))))
    assert_same(results[1:], results[:-1])
    matrix = scipy.sparse.csr_array((weight.astype(np.float64), (dst, src)), shape=(2000, 2000))
    np.testing.assert_allclose(results[0], matrix @ x, rtol=1e-4, atol=1e-3)


@pytest.mark.per_device
def test_cora_agrees_with_scipy(lib, dataset):
    data = dataset("cora")
    x = scipy.sparse.csr_array(
        (data["x_data"], data["x_indices"], data["x_indptr"]), shape=tuple(data["x_shape"])
    ).toarray()
    g = hk.Graph(lib(data["src"]), lib(data["dst"]))
    assert_same(lib.get(hk.aggregate(g, lib(x))), (g.to_scipy().T @ x).astype(np.float32))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ValueError, "needs x, edge or both"),
        (
            {"x": np.ones(2)},
            ValueError,
            r"x must have one row for each of the 3 source nodes, but has shape \[2\]",
        ),
        ({"x": np.ones(())}, ValueError, r"x must have one row .* shape \[\]"),
        ({"edge": np.ones(3)}, ValueError, "edge must have one row for each of the 2 edges"),
        (
            {"x": np.ones((3, 2, 4)), "edge": np.ones((2, 4))},
            ValueError,
            r"edge has shape \[2, 4\] and x has shape \[3, 2, 4\]",
        ),
        ({"x": np.ones((3, 2, 4)), "edge": np.ones((2, 1, 4))}, ValueError, "leading axes"),
        ({"x": np.ones(3), "edge": np.ones((2, 2))}, ValueError, "leading axes"),
        ({"x": np.ones(3, bool)}, TypeError, "x must be float16, .* but has dtype bool"),
        ({"x": np.ones(3), "op": "dot"}, ValueError, "op must be one of"),
        (
            {"x": np.ones(3), "reduce": "prod"},
            ValueError,
            "reduce must be one of 'sum', 'mean', 'max', 'min'",
        ),
    ],
)
def test_bad_arguments_raise_and_the_next_call_works(lib, arguments, error, message):
    g = lib.graph([0, 1], [2, 2])
    with pytest.raises(error, match=message):
        hk.aggregate(
            g, **{name: lib(v) if isinstance(v, np.ndarray) else v for name, v in arguments.items()}
        )
    assert_same(lib.get(hk.aggregate(g, [1.0, 2.0, 4.0])), [0, 0, 3])


@pytest.mark.per_device
@pytest.mark.huge
def test_offsets_past_two_to_the_31_elements(lib):
    nodes, width = 2**21 + 8, 1024
    x = np.zeros((nodes, width), np.float16)
    x[-1] = 3
    g = lib.graph([nodes - 1, nodes - 1], [0, 0], (nodes, 1))
    out = hk.aggregate(g, hk.to_device(x, lib.device) if lib.module == "numpy" else lib(x))
    assert_same(lib.get(out), np.full((1, width), 6, np.float16))
