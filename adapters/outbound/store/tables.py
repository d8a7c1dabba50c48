"""The log, the shelf and the keys, as SQL."""

from collections.abc import Sequence

from waypost.adapters.outbound.store.database import Database
from waypost.application.ports import Row, SavedRow


class SqlLog:
    """The eventsourcing library's `stored_events` table, with the run id as `originator_id`."""

    def __init__(self, database: Database) -> None:
        self.append = database.append
        self._query = database.query
        self._position = database.position
        # A damaged row may hold anything. With its types right, it can be reported as damaged.
        self._select = (
            f"SELECT {self._position}, CAST(coalesce(originator_id, '') AS TEXT), "
            "CAST(coalesce(originator_version, 0) AS BIGINT), CAST(coalesce(topic, '') AS TEXT), "
            f"{database.state} FROM stored_events"
        )
        self._settled_id = ""

    @property
    def id(self) -> str:
        """A restore can change it while the log is empty, so until then it is read each time."""
        if self._settled_id:
            return self._settled_id
        is_settled = self.head() > 0
        store_id: str = self._query("SELECT value FROM waypost_store WHERE name = 'id'")[0][0]
        self._settled_id = store_id if is_settled else ""
        return store_id

    def stream(self, run_id: str, after: int = 0, limit: int = 2**62) -> list[Row]:
        where = "originator_id = ? AND originator_version > ? ORDER BY originator_version LIMIT ?"
        return self._query(f"{self._select} WHERE {where}", (run_id, after, limit))

    def read(self, after: int, limit: int) -> list[Row]:
        where = f"{self._position} > ? ORDER BY {self._position} LIMIT ?"
        return self._query(f"{self._select} WHERE {where}", (after, limit))

    def last(self, run_id: str) -> Row | None:
        where = "originator_id = ? ORDER BY originator_version DESC LIMIT 1"
        rows: list[Row] = self._query(f"{self._select} WHERE {where}", (run_id,))
        return rows[0] if rows else None

    def head(self) -> int:
        return self._query(f"SELECT max({self._position}) FROM stored_events")[0][0] or 0

    def run_ids(self, prefix: str, limit: int) -> list[str]:
        found: list[str] = []
        sql = "SELECT min(originator_id) FROM stored_events WHERE originator_id {} ?"
        run_id = self._query(sql.format(">="), (prefix,))[0][0]
        while run_id and run_id.startswith(prefix) and len(found) < limit:
            found.append(run_id)
            run_id = self._query(sql.format(">"), (run_id,))[0][0]
        return found

    def adopt_id(self, store_id: str) -> None:
        """Become the store that a backup came from, so that ids derived from keys still match."""
        self._query("UPDATE waypost_store SET value = ? WHERE name = 'id'", (store_id,))


class SqlProjectionStore:
    """A row's `name` is `view.table`. A view's mark is the row named after the view itself."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self, view: str, table: str, key: str) -> tuple[bytes, bytes | None]:
        mark, rows = self._with_mark(view, table, "AND key = ?", (key,))
        return mark, rows.get(key)

    def scan(
        self, view: str, table: str, tag: str | bool = False
    ) -> tuple[bytes, dict[str, bytes]]:
        if isinstance(tag, str):
            return self._with_mark(view, table, "AND tag = ?", (tag,))
        return self._with_mark(view, table, "AND tag IS NOT NULL" if tag else "", ())

    def save(
        self, view: str, seen: bytes, mark: bytes, rows: Sequence[SavedRow], afresh: bool
    ) -> bool:
        upsert = (
            "INSERT INTO waypost_projections VALUES (?, ?, ?, ?) "
            "ON CONFLICT (name, key) DO UPDATE SET tag = excluded.tag, state = excluded.state"
        )
        with self._database.transaction() as sql:
            marks = sql.query("SELECT 1 FROM waypost_projections WHERE name = ?", (view,))
            stored = self._database.state.replace("state", "waypost_projections.state")
            swap = f"{upsert} WHERE {stored} = ? RETURNING name"
            if (seen and not marks) or not sql.query(swap, (view, "", None, mark, seen)):
                return False
            if afresh:
                sql.query("DELETE FROM waypost_projections WHERE name LIKE ?", (f"{view}.%",))
            sql.repeat(upsert, [(f"{view}.{t}", *row) for t, *row in rows if row[-1] is not None])
            sql.repeat(
                "DELETE FROM waypost_projections WHERE name = ? AND key = ?",
                [(f"{view}.{table}", key) for table, key, _, state in rows if state is None],
            )
        return True

    def _with_mark(
        self, view: str, table: str, condition: str, parameters: tuple[str, ...]
    ) -> tuple[bytes, dict[str, bytes]]:
        select = f"SELECT name, key, {self._database.state} FROM waypost_projections WHERE name = ?"
        rows = self._database.query(
            f"{select} UNION ALL {select} {condition}", (view, f"{view}.{table}", *parameters)
        )
        mark = next((state for name, _, state in rows if name == view), b"")
        return mark, {key: state for name, key, state in rows if name != view}


class SqlKeys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, run_id: str) -> bytes | None:
        rows = self._database.query("SELECT key FROM waypost_keys WHERE run_id = ?", (run_id,))
        return rows[0][0] if rows else None

    def add(self, run_id: str, key: bytes) -> bytes:
        sql = "INSERT INTO waypost_keys VALUES (?, ?) ON CONFLICT DO NOTHING"
        self._database.query(sql, (run_id, key))
        return self.get(run_id) or key

    def all(self) -> dict[str, bytes]:
        return dict(self._database.query("SELECT run_id, key FROM waypost_keys"))

    def destroy(self, run_id: str) -> None:
        self._database.query("DELETE FROM waypost_keys WHERE run_id = ?", (run_id,))
        self._database.scrub()
