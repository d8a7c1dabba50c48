"""One locked connection to a SQLite file.

The eventsourcing library's pool, with its cache of one statement, would cost more than everything
else in a step but the disk sync.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from waypost.adapters.outbound.store import schema
from waypost.adapters.outbound.store.database import LOCK_SECONDS, Parameters, Statements
from waypost.adapters.outbound.store.sqlite import files, guard
from waypost.application.eventstore.ports import Conflict
from waypost.domain.core.errors import StoreError

_ADVICE = {
    "SQLITE_BUSY": f"another program has kept it locked for {LOCK_SECONDS} seconds; try again",
    "SQLITE_CANTOPEN": "it must be a file in a writable folder; choose another --store",
    "SQLITE_CORRUPT": "it is damaged or cut short; restore it from a backup",
    "SQLITE_FULL": "the disk is full; free some space and try again",
    "SQLITE_IOERR": "the disk failed or is full",
    "SQLITE_NOTADB": "it is cut short or no waypost store; restore it or choose another --store",
    "SQLITE_READONLY": "it is read-only; check the permissions of the file and its folder",
}


class SqliteDatabase:
    position = "rowid"
    state = "CAST(coalesce(state, '') AS BLOB)"  # an edit by hand can leave text or NULL there

    def __init__(self, path: Path | None) -> None:
        """Open a store, creating it if need be. With no path it is empty and lives in memory."""
        self.where = str(path or "The store")
        self._lock = RLock()
        self._files: files.Files | None = None
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path or ":memory:",
                timeout=LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            self._prepare(path)
            self._files = files.Files(path, self._connection) if path else None
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    def query(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        try:
            with self._lock:
                connection = self._connection
                within, changes = connection.in_transaction, connection.total_changes
                self._check_files()
                rows = connection.execute(sql, parameters).fetchall()
                if within or connection.total_changes != changes:  # it may have committed
                    self._check_files()
                return rows
        except (OSError, sqlite3.Error, UnicodeError, OverflowError) as error:
            raise self._failure(error) from error

    def repeat(self, sql: str, rows: Sequence[Parameters]) -> None:
        try:
            with self._lock:
                self._connection.executemany(sql, rows)
                self._check_files()
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    @contextmanager
    def transaction(self) -> Iterator[Statements]:
        with self._lock:
            self.query("BEGIN IMMEDIATE")
            try:
                yield self
                self.query("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.rollback()

    def insert(self, sql: str, values: Parameters) -> int:
        """Run one INSERT and return its last rowid. Raises `Conflict` if a key is taken."""
        try:
            with self._lock:
                self._check_files(whole=False)
                last = self._connection.execute(sql, values).lastrowid or 0
                self._check_files()
                return last
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_CONSTRAINT_PRIMARYKEY":
                raise Conflict from error
            raise self._failure(error) from error

    def stand_alone(self) -> None:
        """Turn off the write-ahead log and disk syncs, for a file that is not yet in use."""
        self._files = None
        self.query("PRAGMA journal_mode = MEMORY")
        self.query("PRAGMA synchronous = OFF")

    def scrub(self) -> None:
        if self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise StoreError(
                "Store is busy",
                f"{self.where} is being read, so deleted data may remain in its write-ahead log. "
                "Run the command again.",
            )

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _check_files(self, whole: bool = True) -> None:
        if self._files and not self._connection.in_transaction:
            self._files.check(whole)

    def _prepare(self, path: Path | None) -> None:
        self.query("PRAGMA synchronous = FULL")
        self.query("PRAGMA secure_delete = ON")  # so that a deleted key leaves no copy behind
        guard.admit(self._connection)
        if path is None:
            self._create(None)
        elif not self._is_ready():
            from filelock import FileLock

            with FileLock(f"{path}.lock"):
                if not self._is_ready():
                    self._create(path)

    def _is_ready(self) -> bool:
        tables = self.query("SELECT name FROM sqlite_master WHERE type = 'table'")
        ours = {name for (name,) in tables if not name.startswith("sqlite_")}
        return schema.is_ready(self, ours, self.where)

    def _create(self, path: Path | None) -> None:
        from waypost.adapters.outbound.store.sqlite.recorder import create_events_table

        if path:
            files.stamp(self._connection)
            self.query("PRAGMA journal_mode = WAL")
        with self.transaction() as sql:
            create_events_table(sql)
            schema.create(sql, "BLOB")

    def _failure(self, error: Exception) -> StoreError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if isinstance(error, UnicodeDecodeError):  # SQLite's own message quotes the damaged bytes
            code = "SQLITE_CORRUPT"
        advice = f": {_ADVICE[code]}" if code in _ADVICE else ""
        return StoreError("Store unavailable", f"{self.where} cannot be used ({error}){advice}.")
