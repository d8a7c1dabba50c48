"""Saved projections, as SQL."""

from collections.abc import Sequence

from waypost.adapters.outbound.store.database import Database
from waypost.application.eventstore.ports import SavedRow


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
        upsert = (
            "INSERT INTO waypost_projections VALUES (?, ?, ?, ?) "
            "ON CONFLICT (name, key) DO UPDATE SET tag = excluded.tag, state = excluded.state"
        )
        with self._database.transaction() as sql:
            is_saved = sql.query("SELECT 1 FROM waypost_projections WHERE name = ?", (projection,))
            stored = self._database.state.replace("state", "waypost_projections.state")
            swap = f"{upsert} WHERE {stored} = ? RETURNING name"
            if (seen and not is_saved) or not sql.query(
                swap, (projection, "", None, tracking, seen)
            ):
                return False
            if afresh:
                sql.query("DELETE FROM waypost_projections WHERE name LIKE ?", (f"{projection}.%",))
            sql.repeat(
                upsert, [(f"{projection}.{t}", *row) for t, *row in rows if row[-1] is not None]
            )
            sql.repeat(
                "DELETE FROM waypost_projections WHERE name = ? AND key = ?",
                [(f"{projection}.{table}", key) for table, key, _, state in rows if state is None],
            )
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
