"""A projection's table: its saved rows, and the changed ones in memory on top."""

from collections.abc import Callable, Iterable
from typing import Generic, Protocol
from zlib import crc32

import msgspec

from waypost.application.eventstore.ports import SavedRow
from waypost.projections.tables import T, Table

_CHECKSUM = 4
"""The bytes of CRC that end a saved row. A flipped bit in a count would still decode."""

Highest = Callable[[str, str, int], list[T]]
"""Given a low tag, a high tag and a limit, returns the rows between them, the highest first."""


class DamagedRow(Exception):
    """A saved row does not match its checksum."""


class Saved(Protocol):
    """The rows of one projection as they were last saved."""

    def load(self, table: str, key: str) -> bytes | None: ...

    def scan(self, table: str, tag: str | bool) -> dict[str, bytes]: ...

    def scan_highest(self, table: str, low: str, high: str, limit: int) -> dict[str, bytes]: ...


class _Hot(dict[str, T | None]):
    def __init__(self, fetch: Callable[[str], T | None]) -> None:
        self._fetch = fetch

    def __missing__(self, key: str) -> T | None:
        row = self[key] = self._fetch(key)
        return row


class SavedTable(Generic[T]):
    """A cached table. Rows touched since the last save are hot, and are evicted two saves later."""

    def __init__(
        self, saved: Saved, name: str, row: type[T], tag: Callable[[T], str | None] | None
    ) -> None:
        self.name = name
        self._saved = saved
        self._tag = tag or (lambda _: None)
        self._row = row
        self._hot: _Hot[T] = _Hot(self._fetch)
        self._warm: dict[str, T | None] = {}
        # Folds call this for every event, and this way a hot row costs no Python frame.
        self.get: Callable[[str], T | None] = self._hot.__getitem__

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

    def by_tag(self) -> Highest[T]:
        """Valid until the next fold. The hot rows are tagged once, for any number of ranges."""
        changed = set(self._hot)
        hot = self._tagged(self._hot.values())

        def highest(low: str, high: str, limit: int) -> list[T]:
            asked = limit
            while True:
                saved = self._saved.scan_highest(self.name, low, high, asked)
                unchanged = [state for key, state in saved.items() if key not in changed]
                if len(unchanged) >= limit or len(saved) < asked:
                    break
                asked *= 2
            tagged = self._tagged(map(self.decode, unchanged))
            tagged += [pair for pair in hot if low <= pair[0] <= high]
            tagged.sort(key=lambda pair: pair[0], reverse=True)
            return [row for _, row in tagged[:limit]]

        return highest

    def changes(self) -> list[SavedRow]:
        name, tag, encode = self.name, self._tag, msgspec.msgpack.Encoder().encode
        return [
            (name, key, None, None)
            if row is None
            else (name, key, tag(row), (body := encode(row)) + crc32(body).to_bytes(_CHECKSUM))
            for key, row in self._hot.items()
        ]

    def decode(self, state: bytes) -> T:
        body = state[:-_CHECKSUM]
        if state[-_CHECKSUM:] != crc32(body).to_bytes(_CHECKSUM):
            raise DamagedRow
        try:
            return msgspec.msgpack.decode(body, type=self._row)
        except msgspec.DecodeError as error:
            raise DamagedRow from error

    def cool(self) -> None:
        self._warm = dict(self._hot)
        self._hot.clear()

    def _tagged(self, rows: Iterable[T | None]) -> list[tuple[str, T]]:
        return [(tag, row) for row in rows if row is not None and (tag := self._tag(row))]

    def _fetch(self, key: str) -> T | None:
        if key in self._warm:
            return self._warm.pop(key)
        state = self._saved.load(self.name, key)
        return None if state is None else self.decode(state)


def _saved(table: Table[T]) -> SavedTable[T]:
    assert isinstance(table, SavedTable)
    return table


def rows_of(table: Table[T], tag: str | bool = False) -> dict[str, T]:
    """Within a query, a table's rows: all, those with any tag (True), or those with one tag."""
    return _saved(table).rows(tag)


def rows_between(table: Table[T], low: str, high: str, limit: int = 1 << 30) -> list[T]:
    """Within a query, the rows with tags from `low` to `high`, the highest first."""
    return by_tag(table)(low, high, limit)


def by_tag(table: Table[T]) -> Highest[T]:
    """Within a query, a faster way to call `rows_between` for many ranges of one table."""
    return _saved(table).by_tag()
