"""A projection folded from the start of the log, separately from the saved one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from waypost.application.eventstore.ports import SavedRow
from waypost.application.eventstore.saved_table import SavedTable
from waypost.domain.core.record import Record
from waypost.projections.tables import Projection, T, Table, Tables

P = TypeVar("P", bound=Projection)

PACK_EVERY = 50_000
"""How many events are folded between packings. Packed, a finished run takes a quarter the
memory."""


class Rebuild(Generic[P]):
    def __init__(self, build: Callable[[Tables], P]) -> None:
        self.tables: dict[str, SavedTable[Any]] = {}
        self.position, self.hash = 0, ""
        self._states: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        self._tags: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._unpacked = 0
        self.projection = build(self._table)

    def fold(self, records: Sequence[Record]) -> None:
        self.projection.fold(records)
        self.reached(records)

    def reached(self, records: Sequence[Record]) -> None:
        """Note records that the caller folded itself."""
        if records:
            self.position, self.hash = records[-1].position, records[-1].hash
        self._unpacked += len(records)
        if self._unpacked >= PACK_EVERY:
            self.pack()

    def pack(self) -> None:
        for name, table in self.tables.items():
            states, tags = self._states[name], self._tags[name]
            for _, key, tag, state in table.changes():
                tags.pop(key, None)
                if state is None:
                    states.pop(key, None)
                    continue
                states[key] = state
                if tag is not None:
                    tags[key] = tag
            table.cool()
        self._unpacked = 0

    def rows(self) -> Iterator[SavedRow]:
        """Every row, as the store would hold it, sorted so that its index takes them quickly."""
        self.pack()
        for name, states in self._states.items():
            tags = self._tags[name]
            yield from [(name, key, tags.get(key), states[key]) for key in sorted(states)]

    def each(self, table: Table[T]) -> Iterator[T]:
        """The rows of one of the projection's tables, unpacked one at a time."""
        assert isinstance(table, SavedTable)
        self.pack()
        return map(table.decode, self._states[table.name].values())

    def load(self, table: str, key: str) -> bytes | None:
        return self._states[table].get(key)

    def scan(self, table: str, tag: str | bool) -> dict[str, bytes]:
        states = self._states[table]
        if not tag:
            return states
        return {key: states[key] for key, its in self._tags[table].items() if tag in (its, True)}

    def scan_highest(self, table: str, low: str, high: str, limit: int) -> dict[str, bytes]:
        tagged = [(tag, key) for key, tag in self._tags[table].items() if low <= tag <= high]
        return {key: self._states[table][key] for _, key in sorted(tagged, reverse=True)[:limit]}

    def _table(
        self, name: str, row: type[T], tag: Callable[[T], str | None] | None = None
    ) -> Table[T]:
        table = self.tables[name] = SavedTable(self, name, row, tag)
        return table
