"""Appending to a SQLite store. A hook uses this directly, without importing the library."""

from collections.abc import Sequence
from functools import cache

from waypost.adapters.outbound.store.event_table import EventTable
from waypost.adapters.outbound.store.sqlite import guard
from waypost.adapters.outbound.store.sqlite.database import SqliteDatabase
from waypost.application.eventstore.ports import StoredEvent

MAX_ROWS_PER_INSERT = 100


class SqliteEvents(EventTable):
    def __init__(self, database: SqliteDatabase) -> None:
        EventTable.__init__(self, database)
        self._database = database

    def insert_events(self, stored_events: Sequence[StoredEvent]) -> Sequence[int]:
        """A step's few events go in one statement, which is a transaction of its own."""
        higher = self._higher_format_for(stored_events)
        if not higher and len(stored_events) <= MAX_ROWS_PER_INSERT:
            last = self._insert(stored_events)
        else:
            with self._database.transaction() as sql:
                if higher:
                    guard.raise_format(sql, higher)
                for start in range(0, len(stored_events), MAX_ROWS_PER_INSERT):
                    last = self._insert(stored_events[start : start + MAX_ROWS_PER_INSERT])
            self._format = higher or self._format
        return range(last - len(stored_events) + 1, last + 1)

    def _insert(self, rows: Sequence[StoredEvent]) -> int:
        values: list[object] = []
        for row in rows:
            values += row.originator_id, row.originator_version, row.topic, row.state
        return self._database.insert(_statement(len(rows)), values)


@cache
def _statement(rows: int) -> str:
    return "INSERT INTO stored_events VALUES " + ",".join(["(?,?,?,?)"] * rows)
