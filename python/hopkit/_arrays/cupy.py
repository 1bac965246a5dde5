"""CuPy arrays."""

import cupy

from hopkit._arrays.place import CPU, DEFAULT_STREAM, HOST, Array, Place


class CupyPlace(Place):
    @classmethod
    def of(cls, array: Array) -> Place:
        return cls.on(array.data.device_id)

    def moved(self, device: int) -> Place:
        return HOST if device == CPU else self.on(device)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return cupy.empty(shape, dtype)

    def stream(self) -> int:
        return cupy.cuda.get_current_stream(self.device).ptr or DEFAULT_STREAM
