"""Lists, dataframe columns and unusual NumPy arrays, as arrays that the extension can read."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_missing(value: Any) -> bool:
    # pandas.NA has no truth value, even compared with itself.
    return (
        value is None or type(value).__name__ == "NAType" or (np.isscalar(value) and value != value)
    )


def reject_missing(missing: NDArray[np.bool_], name: str) -> None:
    if missing.any():
        raise ValueError(f"{name}[{np.argmax(missing)}] is missing. Drop or fill such rows first.")


def reject_missing_objects(array: NDArray[Any], name: str) -> None:
    reject_missing(np.fromiter(map(is_missing, array.flat), bool, array.size), name)


def _huge_ids(objects: NDArray[np.object_], name: str) -> NDArray[np.uint64]:
    """Integers that NumPy gave no integer dtype, because some are outside int64."""
    outside = (objects < 0) | (objects >= 2**64)
    if outside.any():
        position = np.argmax(outside)
        raise IndexError(f"{name}[{position}] is {objects.flat[position]}, which no id can be here")
    return objects.astype(np.uint64)


def as_numpy(value: Any, name: str, holds_ids: bool) -> NDArray[Any]:
    """`value` with a native numeric dtype, copied only if it has none."""
    if np.ma.isMaskedArray(value):
        reject_missing(np.ma.getmaskarray(value), name)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype == object:
        if array.ndim == 0:
            raise TypeError(f"{name} must be a dense array or a list, not {type(value).__name__}")
        reject_missing_objects(array, name)
        value = array.tolist()
        array = np.array(value)
    if holds_ids and array.size and array.dtype.kind in "fO":
        if isinstance(value, list | tuple):
            objects = np.array(value, object)
            if all(issubclass(kind, Integral) for kind in set(map(type, objects.flat))):
                return _huge_ids(objects, name)
        if array.dtype.kind == "f":
            # Dataframes hand over an integer column with gaps as floats.
            reject_missing(np.isnan(array), name)
    is_real = array.dtype.kind in "biuf" and array.itemsize <= 8
    if is_real or array.dtype.name == "bfloat16":
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())
    advice = (
        " Number such ids with hopkit.relabel." if holds_ids and array.dtype.kind in "UST" else ""
    )
    raise TypeError(f"{name} must hold numbers, but has dtype {array.dtype}.{advice}")
