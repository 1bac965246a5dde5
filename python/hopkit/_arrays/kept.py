"""Arrays that an object keeps from one call to the next."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hopkit import _core
from hopkit._arrays.place import CPU, HOST, Array, Place


class Kept:
    """Contiguous buffers that hopkit made, and that the extension reads without checks.

    On a GPU they carry a fence, since their next reader may be on another stream.
    """

    __slots__ = ("arrays", "fence", "place")

    def __init__(self, place: Place, arrays: tuple[Array | None, ...]) -> None:
        self.place = place
        self.arrays = arrays
        self.fence = None if place.device == CPU else _core.new_fence(place, arrays)

    @property
    def is_captured(self) -> bool:
        """Whether a CUDA graph captured their writing, so that they hold nothing outside it."""
        return self.fence is None and self.place.device != CPU

    def pick(self, *positions: int) -> Self:
        picked = object.__new__(type(self))
        picked.place, picked.fence = self.place, self.fence
        picked.arrays = tuple([self.arrays[position] for position in positions])
        return picked

    def named(self, *names: str) -> dict[str, Self]:
        """Each array that is present, alone."""
        return {name: self.pick(i) for i, name in enumerate(names) if self.arrays[i] is not None}

    def copy_for(self, place: Place) -> Array:
        """The first array, as a buffer there."""
        return _core.transfer(self.place, self, place)

    def as_numpy(self) -> NDArray[Any]:
        """The first array, copied only from a GPU."""
        return np.asarray(self.arrays[0] if self.place.device == CPU else self.copy_for(HOST))
