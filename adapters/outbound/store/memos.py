"""Small values that servers share. They are not events, and are not backed up."""

from waypost.adapters.outbound.store.database import Database

_PREFIX = "memo."
_UPSERT = (
    "INSERT INTO waypost_store VALUES (?, ?) "
    "ON CONFLICT (name) DO UPDATE SET value = excluded.value"
)


class SqlMemos:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> str | None:
        sql = "SELECT value FROM waypost_store WHERE name = ?"
        rows = self._database.query(sql, (_PREFIX + name,))
        return str(rows[0][0]) if rows else None

    def put(self, name: str, value: str) -> None:
        with self._database.transaction() as sql:
            sql.query(_UPSERT, (_PREFIX + name, value))

    def swap(self, name: str, seen: str | None, value: str) -> bool:
        """Write a value, unless another process has changed the one that was `seen`."""
        swap = f"{_UPSERT} WHERE waypost_store.value = ? RETURNING name"
        with self._database.transaction() as sql:
            return bool(sql.query(swap, (_PREFIX + name, value, seen or "")))
