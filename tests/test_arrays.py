"""The rules that hold for the arrays of every call."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hopkit as hk
from libraries import BFLOAT16, assert_same

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


def unaligned(array, _):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def in_records(array, _):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def memory_mapped(array, folder):
    path = folder / f"{len(list(folder.iterdir()))}.npy"
    np.save(path, array)
    return np.load(path, mmap_mode="r")


class Producer:
    """Has nothing but DLPack, in its oldest form."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


FORMS = {
    "strided": lambda a, _: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a, _: np.flip(np.flip(a).copy()),
    "column-major": lambda a, _: np.asfortranarray(a),
    "read-only": lambda a, _: np.broadcast_to(a, a.shape),
    "byte-swapped": lambda a, _: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "in records": in_records,
    "memory-mapped": memory_mapped,
    "masked, with nothing masked": lambda a, _: np.ma.masked_array(a),
    "objects": lambda a, _: a.astype(object),
    "list": lambda a, _: a.tolist(),
    "DLPack": lambda a, _: Producer(np.flip(np.flip(a).copy())),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_array_gives_the_result_of_a_clean_one(form, tmp_path):
    rng = np.random.default_rng(0)
    clean = (
        rng.integers(9, size=(2, 40)),
        rng.integers(9, size=5),
        rng.random((9, 2, 3)),
        rng.random(40),
    )

    def run(edge_index, starts, x, weight):
        g = hk.Graph.from_edge_index(edge_index, 9)
        return (
            hk.aggregate(g, x, weight),
            hk.random_walk(g, starts, 4, weight=weight, rng=0),
            hk.sparse.sort(starts),
        )

    originals = [array.copy() for array in clean]
    assert_same(run(*(FORMS[form](array, tmp_path) for array in clean)), run(*clean))
    assert_same(clean, originals)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int64])
def test_views_of_each_library_count_as_contiguous(lib, dtype):
    if lib.name == "numpy-cuda":
        pytest.skip("a DeviceArray has no views")
    g, values = lib.graph([0, 1, 2], [1, 1, 0]), np.arange(192).reshape(4, 8, 6).astype(dtype)
    views = [
        lambda a: a[1:],
        lambda a: a[:3, ::2, 1:],
        lambda a: a[0, :, :3].T,
        lambda a: a.reshape(-1)[1:25].reshape(3, 8),
    ]
    views += [] if lib.module == "torch" else [lambda a: a[:0:-1, ::-1]]
    for view in views:
        assert_same(
            lib.get(hk.aggregate(g, view(lib(values)))), lib.get(hk.aggregate(g, lib(view(values))))
        )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_ids_are_any_integers_mixed_freely(lib, dtype):
    g = hk.Graph(lib([0, 100], dtype), lib([100, 0], np.int16))
    assert_same(lib.get(hk.random_walk(g, lib([100], dtype), 1)), np.array([[100, 0]]))
    for bad in {np.iinfo(dtype).min, np.iinfo(dtype).max} - {0}:
        with pytest.raises(IndexError, match=rf"starts\[1\] is {bad}, but the graph has 101 nodes"):
            hk.random_walk(g, lib([0, bad], dtype), 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, bool])
def test_floats_and_bools_are_not_ids(lib, dtype):
    with pytest.raises(
        TypeError, match=f"src must hold integer ids, but has dtype {np.dtype(dtype)}"
    ):
        hk.Graph(lib([0, 1], dtype), [0, 1])


@pytest.mark.parametrize(
    ("ids", "error", "message"),
    [
        ([0, 2**70], IndexError, rf"nodes\[1\] is {2**70}"),
        ([1, 2**63], IndexError, rf"nodes\[1\] is {2**63}"),
        ([2**63, -1], IndexError, r"nodes\[1\] is -1"),
        ([0, 1.0], TypeError, "dtype float64"),
        ([0, None], ValueError, r"nodes\[1\] is missing"),
        ([[0], [0, 1]], ValueError, "nodes is not a rectangular array"),
        (["0"], TypeError, "hopkit.relabel"),
        ({0, 1}, TypeError, "nodes must be a dense array or a list, not set"),
        (1, ValueError, r"nodes must be 1-D, but has shape \[\]"),
        (np.array([1j]), TypeError, "dtype complex128"),
        (np.array([1], "timedelta64[s]"), TypeError, "dtype timedelta64"),
        (np.zeros((1,) * 17, int), ValueError, "at most 16"),
        (np.ma.masked_array([0, 1], [False, True]), ValueError, r"nodes\[1\] is missing"),
        (pd.Series([0, None], dtype="Int64"), ValueError, r"nodes\[1\] is missing"),
        (pl.Series([0, None]), ValueError, r"nodes\[1\] is missing"),
        (pa.array([0, None]), ValueError, r"nodes\[1\] is missing"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_ids_is_explained(ids, error, message):
    with pytest.raises(error, match=message):
        hk.Graph([0], [1]).in_degree(ids)


@pytest.mark.parametrize(
    "column",
    [
        *(
            pd.Series([1, 0], index=[7, 3], dtype=dtype)
            for dtype in ("int32", "Int64", "category", "int64[pyarrow]", object)
        ),
        pd.Index([1, 0]),
        pl.Series([1, 0]),
        pa.array([1, 0]),
        pa.chunked_array([[1], [0]]),
        range(1, -1, -1),
        (np.int8(1), 0),
    ],
    ids=lambda value: type(value).__name__,
)
def test_dataframe_columns_and_sequences_are_ids(column):
    assert_same(hk.Graph([0], [1]).in_degree(column), np.array([1, 0]))


def test_results_follow_the_first_array_or_else_the_graph(lib):
    plain = hk.Graph([0], [1]).to(lib.device)
    assert_same(
        lib.get(hk.aggregate(plain, lib([1.0, 2.0]), hk.to_device([3.0], lib.device))), [0, 3]
    )
    assert_same(lib.get(hk.aggregate(plain, [1.0, 2.0], lib([3.0]))), [0, 3])
    assert_same(lib.get(hk.Graph([0], lib([1])).in_degree([1])), [1])
    other = hk.to_device([1], lib.device)
    assert type(lib.graph([0], [1]).in_degree(other)) is type(other)


def test_any_dlpack_producer_is_read(lib):
    out = hk.aggregate(lib.graph([0], [1]), Producer(lib([1.0, 2.0])))
    assert_same(hk.to_device(out, "cpu"), np.array([0.0, 1.0]))


def test_contiguous_input_is_not_copied():
    g, x, edge = (
        hk.Graph(np.arange(200_000), np.zeros(200_000, int), (200_000, 1)),
        np.ones((200_000, 4)),
        np.ones(200_000),
    )
    hk.aggregate(g, x)
    tracemalloc.start()
    hk.aggregate(g, x, pd.Series(edge, copy=False))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
    # A broadcast array is copied, which the countdown sees as one more allocation.
    assert (
        allocations(lambda: hk.aggregate(g, np.broadcast_to(1.0, x.shape), edge))
        == allocations(lambda: hk.aggregate(g, x, edge)) + 1
    )


def allocations(call):
    for count in range(100):
        hk._core.set_switches(failing_allocation=count + 1)
        try:
            call()
        except MemoryError:
            continue
        return count
    raise AssertionError


@pytest.mark.parametrize(
    "dtype", [bool, np.uint8, np.int64, np.float16, BFLOAT16, np.float64], ids=str
)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_to_device_and_back(lib, dtype, shape):
    values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    array = lib(values)
    assert hk.to_device(array, lib.device) is array
    home = hk.to_device(array, "cpu")
    assert home.__dlpack_device__()[0] == 1
    back = hk.to_device(home, lib.device)
    assert_same(hk.to_device(back, "cpu") if lib.module == "cupy" else lib.get(back), values)


def test_a_bad_device_is_named():
    with pytest.raises(
        ValueError, match="device must be 'cpu', 'cuda' or 'cuda:<index>', not 'gpu'"
    ):
        hk.to_device([1], "gpu")
    error, message = (
        (ValueError, "there is no cuda:99")
        if hk.cuda_available()
        else (RuntimeError, "no GPU can be used: .+")
    )
    with pytest.raises(error, match=message):
        hk.Graph([0], [0]).to("cuda:99")


needs_gpu = pytest.mark.skipif(not hk.cuda_available(), reason="needs a GPU or the simulator")


@needs_gpu
def test_only_lists_move_silently():
    on_gpu, on_cpu = hk.to_device(np.array([0]), "cuda"), np.array([0])
    g = hk.Graph(on_gpu, [0])
    with pytest.raises(
        ValueError, match="dst is on cpu, but the call's other arrays are on cuda:0"
    ):
        hk.Graph(on_gpu, on_cpu)
    with pytest.raises(ValueError, match="dst is on cuda:0, but"):
        hk.Graph(on_cpu, on_gpu)
    with pytest.raises(ValueError, match="the graph is on cuda:0, but an array is on cpu"):
        g.in_degree(on_cpu)
    with pytest.raises(ValueError, match="its EdgeWeights are on cpu"):
        hk.random_walk(g, on_gpu, 1, weight=hk.EdgeWeights(g, [1.0]).to("cpu"))
    with pytest.raises(ValueError, match=r"graphs\[1\] is on cpu"):
        hk.Graph.batch([g, g.to("cpu")])


@needs_gpu
def test_a_device_array_describes_itself_and_pickles():
    array = pickle.loads(pickle.dumps(hk.to_device(np.arange(6.0).reshape(2, 3).T, "cuda")))
    assert repr(array) == "DeviceArray(shape=(3, 2), dtype=float64, device='cuda:0')"
    assert_same(hk.to_device(array, "cpu"), np.arange(6.0).reshape(2, 3).T)
    with pytest.raises(TypeError, match="to_device"):
        np.asarray(array)
    with pytest.raises(BufferError):
        array.__dlpack__(dl_device=(1, 0))


@pytest.mark.skipif(hk._core.count_gpus()[0] < 2, reason="needs two GPUs or the simulator")
def test_a_gpu_that_is_not_the_current_one():
    g = hk.Graph([0], [1]).to("cuda:0").to("cuda:1")
    degrees = g.in_degree()
    assert degrees.device == "cuda:1"
    assert hk.to_device(degrees, "cuda").device == "cuda:0"
    assert_same(hk.to_device(degrees, "cpu"), [0, 1])
