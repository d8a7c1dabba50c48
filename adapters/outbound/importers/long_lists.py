"""A JSON array that is too long for memory, kept in a temporary file that has no name."""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from io import SEEK_END
from tempfile import TemporaryFile
from typing import IO, Any
from weakref import finalize


class Shelf:
    """Stores the items on disk. An item may contain a `LongList` that refers to the same shelf."""

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115 - it lives as long as its lists do
        finalize(self, file.close)
        return file

    def put(self, item: object) -> int:
        place = self._file.seek(0, SEEK_END)
        _Writer(self._file).dump(item)
        return place

    def get(self, place: int) -> Any:
        self._file.seek(place)
        reader = _Reader(self._file)
        reader.shelf = self
        return reader.load()


class _Writer(pickle.Pickler):
    def persistent_id(self, obj: object) -> str | None:
        return "shelf" if type(obj) is Shelf else None


class _Reader(pickle.Unpickler):
    shelf: Shelf

    def persistent_load(self, pid: object) -> Shelf:
        return self.shelf


class LongList:
    def __init__(self, shelf: Shelf, items: Iterable[object]) -> None:
        self._shelf, self._places = shelf, array("q", map(shelf.put, items))

    def __iter__(self) -> Iterator[Any]:
        return map(self._shelf.get, self._places)


def is_list(data: object) -> bool:
    return isinstance(data, list | LongList)


def records(data: Any) -> Iterator[dict[str, Any]]:
    """Yield the objects in a list, or nothing if the data is not a list."""
    return (item for item in (data if is_list(data) else ()) if isinstance(item, dict))
