"""Naming devices, and moving arrays between them."""

import re
import sys

from hopkit import _core
from hopkit._arrays.place import CPU, HOST, Array, device_name, locate


def cuda_available() -> bool:
    """Whether hopkit was built with CUDA and finds a GPU. `python -m hopkit` says why not."""
    return _core.count_gpus()[0] > 0


def parse_device(device: object) -> int:
    """The index of a GPU that can be used, or CPU."""
    match = re.fullmatch(r"cpu(?::0)?|(cuda)(?::(\d+))?", str(device))
    if match is None:
        raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:<index>', not {device!r}")
    if match[1] is None:
        return CPU
    devices, current = _core.count_gpus()
    if devices == 0:
        raise RuntimeError(f"no GPU can be used: {_core.describe_gpu()}")
    index = current if match[2] is None else int(match[2])
    if index >= devices:
        raise ValueError(f"there is no {device}: the last GPU is cuda:{devices - 1}")
    return index


def to_device(array: Array, device: object) -> Array:
    """Move an array, or return it if it is already there.

    Parameters
    ----------
    array
        An array of any supported library, or a list.
    device
        "cpu", "cuda" for the current GPU, "cuda:1", or a `torch.device`.

    Returns
    -------
    An array of the same library. NumPy's on a GPU is a `DeviceArray`, and CuPy's on the CPU is
    a NumPy array.

    Examples
    --------
    >>> hk.to_device([1, 2], "cpu")
    array([1, 2])
    """
    index = parse_device(device)
    if isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())):
        # Only torch's own move carries a gradient.
        return array.to(device_name(index))
    source = locate(array) or HOST
    if source.device == index:
        return source.prepare(array, "array", False)
    target = source.moved(index)
    return target.finish(_core.transfer(source, array, target))
