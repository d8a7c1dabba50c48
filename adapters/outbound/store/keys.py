"""The keys to personal data, as SQL."""

from waypost.adapters.outbound.store.database import Database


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
