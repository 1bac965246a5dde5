"""Putting test data into each array library, and getting it back."""

import functools
from dataclasses import dataclass
from importlib.util import find_spec

import ml_dtypes
import numpy as np

import hopkit as hk

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)


@dataclass(frozen=True)
class Library:
    module: str
    device: str

    @property
    def name(self):
        return self.module + ("" if self.device == "cpu" else "-cuda")

    def __call__(self, values, dtype=None):
        array = np.array(values, dtype, order="C")
        if self.module == "numpy":
            return hk.to_device(array, self.device)
        if self.module == "cupy":
            import cupy

            return cupy.asarray(array)
        if self.module == "jax":
            import jax

            return jax.device_put(array, jax.devices("cpu" if self.device == "cpu" else "gpu")[0])
        import torch

        if array.dtype == BFLOAT16:
            return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16).to(self.device)
        return torch.from_numpy(array).to(self.device)

    def graph(self, src, dst, num_nodes=None):
        return hk.Graph(self(src, np.int64), self(dst, np.int64), num_nodes)

    def get(self, array):
        """As NumPy, having checked that it is this library's and on this device."""
        if isinstance(array, tuple | list):
            return type(array)(map(self.get, array))
        assert type(array) is type(self([0]))
        assert array.__dlpack_device__() == self([0]).__dlpack_device__()
        if self.module == "torch":
            import torch

            if array.dtype == torch.bfloat16:
                return array.view(torch.int16).cpu().numpy().view(BFLOAT16)
            return array.detach().cpu().numpy()
        if self.module == "cupy":
            return array.get()
        return np.asarray(array) if self.module == "jax" else hk.to_device(array, "cpu")


NUMPY = Library("numpy", "cpu")


def is_simulated():
    return "simulator" in hk._core.describe_gpu()


@functools.cache
def available():
    found = [NUMPY, Library("torch", "cpu"), Library("jax", "cpu")]
    if hk.cuda_available():
        found.append(Library("numpy", "cuda:0"))
        if not is_simulated():
            found += [
                Library(name, "cuda:0") for name in ("torch", "cupy", "jax") if find_spec(name)
            ]
    return found


def assert_same(actual, expected):
    """Equal in value, shape and dtype, through any nesting of tuples and lists of arrays."""
    if isinstance(actual, tuple | list):
        assert len(actual) == len(expected)
        for part, expected_part in zip(actual, expected, strict=True):
            assert_same(part, expected_part)
    else:
        dtype = None if isinstance(expected, np.ndarray) else actual.dtype
        np.testing.assert_array_equal(actual, np.asarray(expected, dtype), strict=True)
