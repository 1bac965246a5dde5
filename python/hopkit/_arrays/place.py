"""Places: where a call's results are allocated, and on which stream it runs."""

import functools
import importlib
import os
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np

from hopkit import _core
from hopkit._arrays.host import as_numpy

Array: TypeAlias = Any
"""An array of any supported library or, as input, a pandas column or a list."""

CPU = -1
DEFAULT_STREAM = 1
DLPACK_CUDA = 2
_DLPACK_ON_CPU = {1: True, 3: True, DLPACK_CUDA: False, 13: False}  # With pinned and managed.


def device_name(device: int) -> str:
    return "cpu" if device == CPU else f"cuda:{device}"


class Place:
    """A library and a device. This one is NumPy's, which uses `DeviceArray` on a GPU."""

    hides_stream = False
    """Whether the library works on streams that we cannot name, so that calls have to wait."""

    def __init__(self, device: int) -> None:
        self.device = device

    @classmethod
    @functools.cache
    def on(cls, device: int) -> Self:
        """The one place of this library on `device`."""
        return cls(device)

    @classmethod
    def of(cls, array: Array) -> "Place":
        return cls.on(array.device_index)

    def __reduce__(self) -> tuple[Any, ...]:
        return _place_on, (type(self), self.device)

    def moved(self, device: int) -> "Place":
        """Where this library's arrays go when they move to `device`."""
        return self.on(device)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        """A buffer for a result. The call has made this device current."""
        if self.device == CPU:
            return np.empty(shape, dtype)
        from hopkit._arrays.device_array import DeviceArray

        return DeviceArray.empty(shape, dtype, self.device)

    def finish(self, buffer: Array) -> Array:
        """The caller's array for a buffer that has been filled."""
        return buffer

    def split(self, array: Array, offsets: list[int]) -> list[Array]:
        cut = getattr(array, "_part", lambda first, end: array[first:end])
        return [cut(first, end) for first, end in pairwise(offsets)]

    def stream(self) -> int:
        return DEFAULT_STREAM

    def draw_seed(self) -> int:
        """The seed for `rng=None`."""
        return int.from_bytes(os.urandom(8))

    def is_autocasting(self) -> bool:
        return False

    def prepare(self, array: Array, name: str, holds_ids: bool) -> Array:
        """One of this library's arrays, in a form whose memory means what it seems to."""
        return as_numpy(array, name, holds_ids) if self.device == CPU else array

    def admit(self, value: Array, name: str, holds_ids: bool) -> tuple[Array, bool]:
        """What a call here reads for an argument, and whether it must wait before letting go."""
        source = locate(value)
        if source is None:
            array = as_numpy(value, name, holds_ids)
            return (array if self.device == CPU else _core.transfer(HOST, array, self)), False
        if source.device != self.device:
            raise ValueError(
                f"{name} is on {device_name(source.device)}, but the call's other arrays are on "
                f"{device_name(self.device)}. Move it with hopkit.to_device."
            )
        array = source.prepare(value, name, holds_ids)
        if self.device == CPU:
            return array, False
        if source.hides_stream or (source is not self and source.stream() != self.stream()):
            return _capsule(array, self.stream()), True
        return array, False


class ForeignPlace(Place):
    """Any other DLPack producer. Having no allocator of its, results are as for NumPy."""

    hides_stream = True

    @classmethod
    def of(cls, array: Array) -> Place:
        kind, index = array.__dlpack_device__()
        if kind not in _DLPACK_ON_CPU:
            raise ValueError(f"hopkit runs on the CPU and CUDA, not on DLPack device type {kind}")
        return cls.on(CPU if _DLPACK_ON_CPU[kind] else index)

    def prepare(self, array: Array, name: str, holds_ids: bool) -> Array:
        return array


HOST = Place.on(CPU)


def _place_on(library: type[Place], device: int) -> Place:
    return library.on(device)


def _capsule(array: Array, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def export(array: Array, place: Place) -> object:
    """A DLPack capsule for an array that is already ordered with the place's stream."""
    return _capsule(array, None if place.device == CPU else -1)


# Each library's array type, and the module and class of its places.
_LIBRARIES = (
    ("hopkit._arrays.device_array", "DeviceArray", __name__, "Place"),
    ("torch", "Tensor", "hopkit._torch.place", "TorchPlace"),
    ("cupy", "ndarray", "hopkit._arrays.cupy", "CupyPlace"),
    ("jax", "Array", "hopkit._arrays.jax", "JaxPlace"),
)

_locators: dict[type, Callable[[Any], Place | None]] = {}


def _locator_for(value: object) -> Callable[[Any], Place | None]:
    for library, array_type, module, place_type in _LIBRARIES:
        if isinstance(value, getattr(sys.modules.get(library), array_type, ())):
            place: type[Place] = getattr(importlib.import_module(module), place_type)
            return place.of
    kind = type(value)
    if hasattr(kind, "_as_array_place"):
        return kind._as_array_place  # type: ignore[no-any-return]
    is_on_host = hasattr(kind, "__array__") and not hasattr(kind, "__cuda_array_interface__")
    if is_on_host:
        return lambda _: HOST
    return ForeignPlace.of if hasattr(kind, "__dlpack__") else lambda _: None


def locate(value: object) -> Place | None:
    """The place of an array, or None for a list or anything else that has none."""
    try:
        locator = _locators[type(value)]
    except KeyError:
        locator = _locators[type(value)] = _locator_for(value)
    return locator(value)


def place_for(graph_place: Place | None, *arguments: object) -> Place:
    """The place of the first array among `arguments`, or else the graph's, or else NumPy's."""
    for argument in arguments:
        if argument is not None and (place := locate(argument)) is not None:
            if graph_place is not None and graph_place.device != place.device:
                raise ValueError(
                    f"the graph is on {device_name(graph_place.device)}, but an array is on "
                    f"{device_name(place.device)}. Move one with Graph.to or hopkit.to_device."
                )
            return place
    return graph_place or HOST
