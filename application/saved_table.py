"""A projection's table: saved rows on the shelf, and the changed ones in memory on top."""

from collections.abc import Callable, Iterator
from typing import Generic, Protocol
from zlib import crc32

import msgspec

from waypost.application.ports import SavedRow
from waypost.projections.tables import T

_CHECKSUM = 4


class DamagedRow(Exception):
    """A saved row is not what was saved."""


class Saved(Protocol):
    """The rows of one view as they were last saved."""

    def load(self, table: str, key: str) -> bytes | None: ...

    def scan(self, table: str, tag: str | bool) -> dict[str, bytes]: ...


class SavedTable(Generic[T]):
    """Rows touched since the last save are hot. They stay warm for one more save, then go."""

    def __init__(
        self, saved: Saved, name: str, row: type[T], tag: Callable[[T], str | None] | None
    ) -> None:
        self.name = name
        self._saved = saved
        self._tag = tag or (lambda _: None)
        self._decoder = msgspec.msgpack.Decoder(row)
        self._hot: dict[str, T | None] = {}
        self._warm: dict[str, T | None] = {}

    def get(self, key: str, /) -> T | None:
        try:
            return self._hot[key]
        except KeyError:
            if key in self._warm:
                row = self._warm.pop(key)
            else:
                state = self._saved.load(self.name, key)
                row = None if state is None else self.decode(state)
            self._hot[key] = row
            return row

    def __setitem__(self, key: str, row: T, /) -> None:
        self._hot[key] = row

    def __delitem__(self, key: str, /) -> None:
        self._hot[key] = None

    def rows(self, tag: str | bool = False) -> dict[str, T]:
        """All rows, those with any tag (True), or those with one tag."""
        saved = self._saved.scan(self.name, tag)
        rows = {key: self.decode(state) for key, state in saved.items() if key not in self._hot}
        for key, row in self._hot.items():
            if row is not None and (not tag or tag in (self._tag(row), bool(self._tag(row)))):
                rows[key] = row
        return rows

    def changes(self) -> Iterator[SavedRow]:
        for key, row in self._hot.items():
            if row is None:
                yield self.name, key, None, None
            else:
                yield self.name, key, self._tag(row), _encode(row)

    def decode(self, state: bytes) -> T:
        body = state[:-_CHECKSUM]
        if state[-_CHECKSUM:] != _checksum(body):
            raise DamagedRow
        try:
            return self._decoder.decode(body)
        except msgspec.DecodeError as error:
            raise DamagedRow from error

    def cool(self) -> None:
        self._warm, self._hot = self._hot, {}


def _encode(row: object) -> bytes:
    body = msgspec.msgpack.encode(row)
    return body + _checksum(body)


def _checksum(body: bytes) -> bytes:
    """A flipped bit in a count would still decode."""
    return crc32(body).to_bytes(_CHECKSUM)
