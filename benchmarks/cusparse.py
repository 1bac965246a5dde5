"""cuSPARSE's SpMM with a chosen algorithm and its preprocessing, which torch does not expose."""

import ctypes
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p
from typing import Any

from jobs import Call

# From cusparse.h and library_types.h.
ALGORITHMS = {"ALG1": 4, "ALG2": 6, "ALG3": 12}
_INDEX_32, _FLOAT_32, _ROW_MAJOR = 2, 0, 2


def spmm(algorithm: int, indptr: Any, indices: Any, values: Any, x: Any) -> Call:
    import torch

    library = ctypes.CDLL("libcusparse.so.12")  # torch has loaded it.

    def run(name: str, *arguments: Any) -> None:
        pointers = (
            c_void_p(given.data_ptr()) if torch.is_tensor(given) else given for given in arguments
        )
        if status := getattr(library, f"cusparse{name}")(*pointers):
            raise RuntimeError(f"cusparse{name} failed with status {status}")

    nodes, width = map(c_int64, x.shape)
    handle, matrix, source, target, size = (
        c_void_p(),
        c_void_p(),
        c_void_p(),
        c_void_p(),
        c_size_t(),
    )
    run("Create", byref(handle))
    run(
        "CreateCsr",
        byref(matrix),
        nodes,
        nodes,
        c_int64(len(indices)),
        indptr,
        indices,
        values,
        _INDEX_32,
        _INDEX_32,
        0,
        _FLOAT_32,
    )
    for dense in (source, target):
        run("CreateDnMat", byref(dense), nodes, width, width, x, _FLOAT_32, _ROW_MAJOR)
    product = (
        handle,
        0,
        0,
        byref(c_float(1)),
        matrix,
        source,
        byref(c_float(0)),
        target,
        _FLOAT_32,
        algorithm,
    )
    out = torch.empty_like(x)
    run("DnMatSetValues", target, out)
    run("SpMM_bufferSize", *product, byref(size))
    workspace = torch.empty(size.value + 1, dtype=torch.uint8, device=x.device)
    run("SpMM_preprocess", *product, workspace)

    def call(_held: Any = (indptr, indices, values)) -> Any:
        out = torch.empty_like(x)
        run("DnMatSetValues", target, out)
        run("SpMM", *product, workspace)
        return out

    return call
