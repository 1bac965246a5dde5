"""The one file format: a checksummed JSON header, then aligned arrays. docs/files.md describes it."""

import json
import math
import mmap
import os
import shutil
import struct
import zlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 1

_MAGIC = b"\x89HOPKIT\n"
_PREFIX = struct.Struct("<8sII")  # The magic, the format version and the header's length.
_CHECKSUM = struct.Struct("<I")
_ALIGNMENT = 64
_LONGEST_HEADER = 1 << 26
_DTYPES = ("<f2", "<f4", "<f8", "|i1", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8")

# Small enough to be in the cache still when it is summed, and to let Ctrl-C through.
_CHUNK = 1 << 20


def _chunks(array: NDArray[Any]) -> Iterator[memoryview]:
    data = array.reshape(-1).view(np.uint8).data
    return (data[first : first + _CHUNK] for first in range(0, len(data), _CHUNK))


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def _write_to(
    file: BinaryIO, kind: str, facts: dict[str, Any], arrays: dict[str, NDArray[Any]]
) -> None:
    listed = [
        {"name": name, "dtype": array.dtype.str, "shape": array.shape}
        for name, array in arrays.items()
    ]
    header = json.dumps({"kind": kind, "facts": facts, "arrays": listed}).encode()
    header += b" " * (-(_PREFIX.size + len(header) + _CHECKSUM.size) % _ALIGNMENT)
    head = _PREFIX.pack(_MAGIC, FORMAT_VERSION, len(header)) + header
    file.write(head + _CHECKSUM.pack(zlib.crc32(head)))
    checksum = 0
    for array in arrays.values():
        for chunk in (*_chunks(array), bytes(_aligned(array.nbytes) - array.nbytes)):
            checksum = zlib.crc32(chunk, checksum)
            file.write(chunk)
    file.write(_CHECKSUM.pack(checksum))


def write(
    path: str | PathLike[str], kind: str, facts: dict[str, Any], arrays: dict[str, NDArray[Any]]
) -> None:
    """Writes beside the target, and renames the new file only once it is on the disk."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot save to {path}, which is not a regular file")
    draft = target.with_name(f".hopkit-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            _write_to(file, kind, facts, arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def is_count(value: object) -> bool:
    return type(value) is int and value >= 0


def _read_header(file: BinaryIO) -> bytes:
    prefix = file.read(_PREFIX.size)
    if not _MAGIC.startswith(prefix[: len(_MAGIC)]):
        raise ValueError("it is not a hopkit file")
    if len(prefix) < _PREFIX.size:
        raise ValueError("it is cut short")
    _, version, length = _PREFIX.unpack(prefix)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"it has format {version}, but this hopkit reads up to {FORMAT_VERSION}; upgrade hopkit"
        )
    header = file.read(min(length, _LONGEST_HEADER))
    if version == 0 or file.read(_CHECKSUM.size) != _CHECKSUM.pack(zlib.crc32(prefix + header)):
        raise ValueError("its header is damaged or cut short")
    return header


def _parse_header(
    header: bytes, kind: str
) -> tuple[dict[str, Any], dict[str, tuple[str, list[int]]]]:
    try:
        parsed = json.loads(header)
    except RecursionError:
        parsed = None
    match parsed:
        case {"kind": str(found), "facts": dict(facts), "arrays": list(listed)}:
            if found != kind:
                raise ValueError(f"it holds a {found!r}, not a {kind!r}")
        case _:
            raise ValueError("its header is malformed")
    arrays = {}
    for entry in listed:
        match entry:
            case {"name": str(name), "dtype": dtype, "shape": list(shape)} if (
                name not in arrays
                and dtype in _DTYPES
                and len(shape) <= 16
                and all(map(is_count, shape))
            ):
                arrays[name] = dtype, shape
            case _:
                raise ValueError("its list of arrays is malformed")
    return facts, arrays


def _read_body(file: BinaryIO, size: int, use_mmap: bool, verify: bool) -> NDArray[np.uint8]:
    if use_mmap:
        body = np.frombuffer(
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8, size, file.tell()
        )
        file.seek(size, os.SEEK_CUR)
    else:
        body = np.empty(size, np.uint8)
    if verify:
        checksum = 0
        for chunk in _chunks(body):
            if not use_mmap:
                file.readinto(chunk)  # type: ignore[attr-defined]
            checksum = zlib.crc32(chunk, checksum)
        if file.read() != _CHECKSUM.pack(checksum):
            raise ValueError("it is damaged: its checksum does not match")
    return body


def read(
    path: str | PathLike[str], kind: str, use_mmap: bool, verify: bool
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The facts and arrays in a file. Only a memory-mapped one may go unverified."""
    with Path(path).open("rb") as file:
        facts, listed = _parse_header(_read_header(file), kind)
        offsets, size = {}, 0
        for name, (dtype, shape) in listed.items():
            offsets[name] = size
            size += _aligned(math.prod(shape) * np.dtype(dtype).itemsize)
        expected, actual = file.tell() + size + _CHECKSUM.size, os.fstat(file.fileno()).st_size
        if file.tell() % _ALIGNMENT:
            raise ValueError("its arrays are not aligned")
        if actual != expected:
            problem = "cut short" if actual < expected else "damaged"
            raise ValueError(f"it is {problem}: it has {actual} bytes instead of {expected}")
        body = _read_body(file, size, use_mmap, verify)
    return facts, {
        name: np.ndarray(shape, dtype, body, offsets[name])
        for name, (dtype, shape) in listed.items()
    }
