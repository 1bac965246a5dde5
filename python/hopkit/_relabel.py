"""Numbering sparse or string ids from 0."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopkit import _core
from hopkit._arrays import HOST, Array, locate, place_for
from hopkit._arrays.host import as_numpy, reject_missing, reject_missing_objects


def relabel(*id_arrays: Array) -> tuple[Array, ...]:
    """Number the ids that occur in any of the arrays from 0, in sorted order.

    Parameters
    ----------
    id_arrays
        Arrays, lists or dataframe columns of any shape, all of integers or all of strings.

    Returns
    -------
    `(labels, *dense)`, where `labels[dense[i]]` equals `id_arrays[i]`. Integer labels are int64, or
    uint64 if one is above 2^63 - 1.

    Raises
    ------
    ValueError
        If an id is missing, as None, NaN or a null.

    Examples
    --------
    >>> hk.relabel(["bo", "al"], ["al", "cy"])
    (array(['al', 'bo', 'cy'], dtype=object), array([1, 0]), array([0, 2]))
    """
    if not id_arrays:
        raise TypeError("relabel needs at least one array of ids")
    place = place_for(None, *id_arrays)
    if place is not HOST or any(locate(ids) not in (HOST, None) for ids in id_arrays):
        return _core.relabel(place, HOST.draw_seed(), *id_arrays)
    names = [f"id_arrays[{i}]" for i in range(len(id_arrays))]
    columns, codes = zip(*map(_distinct_values, id_arrays, names), strict=True)
    if any(map(_holds_text, columns)):
        labels, *dense = _relabel_text(columns, names)
    else:
        labels, *dense = _core.relabel(
            HOST, HOST.draw_seed(), *map(as_numpy, columns, names, [True] * len(names))
        )
    return labels, *(
        ids if code is None else ids[code] for ids, code in zip(dense, codes, strict=True)
    )


def _distinct_values(ids: Any, name: str) -> tuple[NDArray[Any], NDArray[np.intp] | None]:
    """pandas finds the distinct strings of a column without making an object of each one."""
    if hasattr(ids, "factorize") and ids.dtype.kind in "OU" and ids.dtype != object:
        codes, distinct = ids.factorize()
        reject_missing(codes < 0, name)
        return np.asarray(distinct), codes
    if isinstance(ids, list | tuple):
        # Left to choose a dtype, NumPy would turn a number among strings into a string.
        return np.array(ids, object), None
    return np.asanyarray(ids), None


def _holds_text(column: NDArray[Any]) -> bool:
    if column.dtype != object:
        return column.size > 0 and column.dtype.kind in "UST"
    return any(issubclass(kind, str | bytes) for kind in set(map(type, column.flat)))


def _relabel_text(arrays: tuple[NDArray[Any], ...], names: list[str]) -> tuple[NDArray[Any], ...]:
    values = [array.ravel().tolist() for array in arrays]
    distinct = set(chain.from_iterable(values))
    kinds = set(map(type, distinct))
    if not any(all(issubclass(kind, text) for kind in kinds) for text in (str, bytes)):
        for listed, name in zip(values, names, strict=True):
            reject_missing_objects(np.array(listed, object), name)
        listing = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise TypeError(
            f"ids must be all integers or all strings, but these mix {listing}. Read the columns with one dtype."
        )
    labels = sorted(distinct)
    number = dict(zip(labels, range(len(labels)), strict=True))
    dense = (
        np.fromiter(map(number.__getitem__, listed), np.int64, array.size).reshape(array.shape)
        for listed, array in zip(values, arrays, strict=True)
    )
    return np.array(labels, object), *dense
