"""Saved projections, as SQL."""

from collections.abc import Sequence
from functools import cache

from waypost.adapters.outbound.store.database import Database, Statements
from waypost.application.eventstore.ports import SavedRow

_COLUMNS = 4
_ROWS_AT_ONCE = 32
"""One statement writes this many rows in a third of the time of separate statements."""


class SqlProjectionStore:
    """A row's `name` is `projection.table`, or `projection` alone for the tracking position."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self, projection: str, table: str, key: str) -> tuple[bytes, bytes | None]:
        tracking, rows = self._with_tracking(projection, table, "AND key = ?", (key,))
        return tracking, rows.get(key)

    def scan(
        self, projection: str, table: str, tag: str | bool = False
    ) -> tuple[bytes, dict[str, bytes]]:
        if isinstance(tag, str):
            return self._with_tracking(projection, table, "AND tag = ?", (tag,))
        return self._with_tracking(projection, table, "AND tag IS NOT NULL" if tag else "", ())

    def highest(
        self, projection: str, table: str, low: str, high: str, limit: int
    ) -> tuple[bytes, dict[str, bytes]]:
        condition = "AND tag >= ? AND tag <= ? ORDER BY tag DESC LIMIT ?"
        return self._with_tracking(projection, table, condition, (low, high, limit))

    def save(
        self, projection: str, seen: bytes, tracking: bytes, rows: Sequence[SavedRow], afresh: bool
    ) -> bool:
        with self._database.transaction() as sql:
            is_saved = sql.query("SELECT 1 FROM waypost_projections WHERE name = ?", (projection,))
            stored = self._database.state.replace("state", "waypost_projections.state")
            swap = f"{_upsert(1)} WHERE {stored} = ? RETURNING name"
            if (seen and not is_saved) or not sql.query(
                swap, (projection, "", None, tracking, seen)
            ):
                return False
            if afresh:
                sql.query("DELETE FROM waypost_projections WHERE name LIKE ?", (f"{projection}.%",))
            _write(sql, projection, rows)
        return True

    def _with_tracking(
        self, projection: str, table: str, condition: str, parameters: tuple[str | int, ...]
    ) -> tuple[bytes, dict[str, bytes]]:
        select = f"SELECT name, key, {self._database.state} FROM waypost_projections WHERE name = ?"
        rows = self._database.query(
            f"{select} UNION ALL SELECT * FROM ({select} {condition}) AS found",
            (projection, f"{projection}.{table}", *parameters),
        )
        tracking = next((state for name, _, state in rows if name == projection), b"")
        return tracking, {key: state for name, key, state in rows if name != projection}


def _write(sql: Statements, projection: str, rows: Sequence[SavedRow]) -> None:
    values: list[object] = []
    deleted = []
    for table, key, tag, state in rows:
        if state is None:
            deleted.append((f"{projection}.{table}", key))
            continue
        values += f"{projection}.{table}", key, tag, state
        if len(values) == _ROWS_AT_ONCE * _COLUMNS:
            sql.query(_upsert(_ROWS_AT_ONCE), values)
            values = []
    sql.repeat(_upsert(1), [values[n : n + _COLUMNS] for n in range(0, len(values), _COLUMNS)])
    sql.repeat("DELETE FROM waypost_projections WHERE name = ? AND key = ?", deleted)


@cache
def _upsert(rows: int) -> str:
    return (
        f"INSERT INTO waypost_projections VALUES {', '.join(['(?, ?, ?, ?)'] * rows)} "
        "ON CONFLICT (name, key) DO UPDATE SET tag = excluded.tag, state = excluded.state"
    )
