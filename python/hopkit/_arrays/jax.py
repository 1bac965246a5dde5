"""JAX arrays. JAX lends no empty buffers, so results are made in ours and then handed over."""

import math

import jax
import numpy as np

from hopkit import _core
from hopkit._arrays.place import CPU, Array, ForeignPlace, Place

# JAX copies a host buffer that is less aligned than this.
_ALIGNMENT = 64


class JaxPlace(ForeignPlace):
    @classmethod
    def of(cls, array: Array) -> Place:
        if isinstance(array, jax.core.Tracer):
            raise TypeError(
                "hopkit cannot run under jax.jit, jax.grad or jax.vmap; call it outside"
            )
        return super().of(array)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        if self.device != CPU:
            return super().empty(shape, dtype)
        memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _ALIGNMENT, np.uint8)
        return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _ALIGNMENT)

    def finish(self, buffer: Array) -> Array:
        narrowed = jax.dtypes.canonicalize_dtype(buffer.dtype)
        if narrowed != buffer.dtype and narrowed.kind in "iu" and math.prod(buffer.shape):
            limits = np.iinfo(narrowed)
            lowest, highest = _core.extremes(Place.on(self.device), buffer)
            if lowest < limits.min or highest > limits.max:
                raise OverflowError(
                    f"the result does not fit in {narrowed}; turn on jax_enable_x64"
                )
        if self.device == CPU:
            return jax.device_put(buffer, jax.local_devices(backend="cpu")[0], may_alias=True)
        return jax.dlpack.from_dlpack(buffer)
