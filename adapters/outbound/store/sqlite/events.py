"""Appending to a SQLite store. A hook uses this directly, without importing the library."""

from collections.abc import Sequence
from functools import cache

from waypost.adapters.outbound.store.event_table import EventTable
from waypost.adapters.outbound.store.sqlite import guard
from waypost.adapters.outbound.store.sqlite.database import SqliteDatabase
from waypost.application.eventstore.ports import StoredEvent
from waypost.domain.core.errors import StoreError

MAX_ROWS_PER_INSERT = 100


class SqliteEvents(EventTable):
    def __init__(self, database: SqliteDatabase) -> None:
        EventTable.__init__(self, database)
        self._database = database

    def insert_events(self, stored_events: Sequence[StoredEvent]) -> Sequence[int]:
        """Append events. A step's few go in one statement, which is a transaction of its own."""
        try:
            last = self._commit(stored_events)
        except StoreError:
            self._seen.require_stored()  # raises a clearer error if a rewound log is the cause
            raise
        self._seen.advance(last, stored_events[-1].state)
        return range(last - len(stored_events) + 1, last + 1)

    def _commit(self, rows: Sequence[StoredEvent]) -> int:
        higher = self._higher_format_for(rows)
        if not higher and len(rows) <= MAX_ROWS_PER_INSERT:
            return self._insert(rows)
        with self._database.transaction() as sql:
            if higher:
                guard.raise_format(sql, higher)
            for start in range(0, len(rows), MAX_ROWS_PER_INSERT):
                last = self._insert(rows[start : start + MAX_ROWS_PER_INSERT])
        self._format = higher or self._format
        return last

    def _insert(self, rows: Sequence[StoredEvent]) -> int:
        values: list[object] = [*self._seen.event]
        for row in rows:
            values += row.originator_id, row.originator_version, row.topic, row.state
        return self._database.insert(_statement(len(rows), self._seen.is_stored), values)


@cache
def _statement(rows: int, seen_is_stored: str) -> str:
    """Build the INSERT. A null rowid takes the next one, and a text rowid fails the whole
    statement."""
    rowid = f"CASE WHEN {seen_is_stored} OR ?1 = 0 THEN NULL ELSE 'refused' END"
    return (
        "INSERT INTO stored_events (rowid, originator_id, originator_version, topic, state) "
        f"VALUES ({rowid},?,?,?,?){',(NULL,?,?,?,?)' * (rows - 1)}"
    )
