"""The array that NumPy users hold on a GPU."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hopkit import _core
from hopkit._arrays.place import DEFAULT_STREAM, DLPACK_CUDA, HOST, Place, device_name


@functools.cache
def _dtype_name(dtype: np.dtype[Any]) -> str:
    # NumPy takes microseconds to work this out.
    return dtype.name


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class DeviceArray:
    """A contiguous array on a GPU, made by `to_device`.

    It has a shape and a dtype, and other libraries take it through DLPack.
    `to_device(array, "cpu")` gives a NumPy array back.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    device_index: int
    _memory: object
    _offset: int = 0

    @classmethod
    def empty(cls, shape: tuple[int, ...], dtype: str, device: int) -> Self:
        memory = _core.new_memory(Place.on(device), math.prod(shape) * np.dtype(dtype).itemsize)
        return cls(shape, np.dtype(dtype), device, memory)

    @property
    def device(self) -> str:
        return device_name(self.device_index)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def _part(self, first: int, end: int) -> Self:
        return replace(
            self, shape=(end - first,), _offset=self._offset + first * self.dtype.itemsize
        )

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def __array__(self, *_: object, **__: object) -> None:
        raise TypeError('a DeviceArray is on the GPU; copy it with hopkit.to_device(array, "cpu")')

    def __reduce__(self) -> tuple[Any, ...]:
        place = Place.on(self.device_index)
        return _core.transfer, (HOST, _core.transfer(place, self, HOST), place)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self.device_index

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError("a DeviceArray changes device only through hopkit.to_device")
        place = Place.on(self.device_index)
        source = _core.transfer(place, self, place) if copy else self
        if stream not in (None, -1, 0, DEFAULT_STREAM):
            _core.hand_over(place, stream)
        is_versioned = max_version is not None and max_version[0] >= 1
        return _core.export_memory(
            HOST, source._memory, source._offset, _dtype_name(self.dtype), is_versioned, *self.shape
        )
