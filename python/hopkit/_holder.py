"""Objects that are named arrays and a few scalars: their moving, pickling and saving."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any, Self, TypeAlias

from hopkit import _core, _files
from hopkit._arrays import CPU, HOST, Array, Kept, Place, parse_device
from hopkit._arrays.place import device_name

Facts: TypeAlias = dict[str, Any]


class Holder(ABC):
    __slots__ = ("__weakref__", "_identity", "_place")

    _place: Place
    _identity: bytes
    """Tells which graph this is or belongs to. It survives moving and pickling."""

    @abstractmethod
    def _parts(self) -> tuple[Facts, dict[str, Kept]]: ...

    @classmethod
    @abstractmethod
    def _assemble(cls, place: Place, facts: Facts, buffers: dict[str, Array]) -> Self: ...

    @classmethod
    def _restore(
        cls, place: Place, identity: bytes, facts: Facts, buffers: dict[str, Array]
    ) -> Self:
        restored = cls._assemble(place, facts, buffers)
        restored._identity = identity
        return restored

    @property
    def device(self) -> str:
        """Where the arrays are, such as "cpu" or "cuda:0"."""
        return device_name(self._place.device)

    @property
    def nbytes(self) -> int:
        """The memory held now, with what has been built on demand."""
        return sum(part.arrays[0].nbytes for part in self._parts()[1].values())

    def to(self, device: object) -> Self:
        """A copy on `device`, or this object if it is already there."""
        index = parse_device(device)
        if index == self._place.device:
            return self
        place = self._place.moved(index)
        facts, parts = self._parts()
        buffers = {name: part.copy_for(place) for name, part in parts.items()}
        return self._restore(place, self._identity, facts, buffers)

    def __reduce__(self) -> tuple[Any, ...]:
        facts, parts = self._parts()
        # On the CPU, tensors are pickled as they are, so that loader workers share their memory.
        is_on_cpu = self._place.device == CPU
        buffers = {
            name: part.arrays[0] if is_on_cpu else part.copy_for(HOST)
            for name, part in parts.items()
        }
        return _unpickle, (type(self), self._place, self._identity, facts, buffers)


def _unpickle(
    kind: type[Holder], place: Place, identity: bytes, facts: Facts, buffers: dict[str, Array]
) -> Holder:
    if place.device != CPU:
        buffers = {name: _core.transfer(HOST, buffer, place) for name, buffer in buffers.items()}
    return kind._restore(place, identity, facts, buffers)


class Saveable(Holder):
    __slots__ = ()

    _KIND: str
    """What a file's header calls this class."""

    @classmethod
    @abstractmethod
    def _check_description(cls, facts: Facts, buffers: dict[str, Array]) -> None:
        """Raises `ValueError` unless the facts and the buffers' dtypes and shapes fit together."""

    @abstractmethod
    def _check_contents(self) -> None:
        """Raises `ValueError` unless every offset and id is right."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write one checksummed file. If that fails, a file already at `path` is left whole."""
        facts, parts = self._parts()
        arrays = {name: part.as_numpy() for name, part in parts.items()}
        _files.write(path, self._KIND, facts, arrays)

    @classmethod
    def load(cls, path: str | PathLike[str], mmap: bool = False, *, verify: bool = True) -> Self:
        """Read a file that `save` wrote, as NumPy arrays on the CPU. No code in it is run.

        Parameters
        ----------
        mmap
            Map the file instead of reading it, so that processes share one copy.
        verify
            `False` skips reading through a memory-mapped file, and is only for one that you trust.

        Raises
        ------
        ValueError
            If the file is cut short, damaged, of a newer format or of something else.
        """
        verify = verify or not mmap
        try:
            facts, buffers = _files.read(path, cls._KIND, mmap, verify)
            cls._check_description(facts, buffers)
            loaded = cls._assemble(HOST, facts, buffers)
            if verify:
                loaded._check_contents()
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        return loaded
