"""The library's SQLite recorder, on one locked connection in place of its pool."""

from collections.abc import Sequence

from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteDatastore

from waypost.adapters.outbound.store.database import Statements
from waypost.adapters.outbound.store.sqlite.database import SqliteDatabase
from waypost.adapters.outbound.store.sqlite.events import SqliteEvents
from waypost.adapters.outbound.store.subscription import PollingSubscription


class SqliteRecorder(SqliteEvents, SQLiteApplicationRecorder):  # type: ignore[misc]
    def __init__(self, database: SqliteDatabase) -> None:
        SqliteEvents.__init__(self, database)
        SQLiteApplicationRecorder.__init__(self, _unused_pool())

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> PollingSubscription:
        return PollingSubscription(self, gt, topics)


def create_events_table(sql: Statements) -> None:
    for statement in SQLiteApplicationRecorder(_unused_pool()).create_table_statements:
        sql.query(statement)


def _unused_pool() -> SQLiteDatastore:
    """Return the pool that the library's recorder requires. It opens no connection unless used."""
    return SQLiteDatastore(":memory:", originator_id_type="text")
