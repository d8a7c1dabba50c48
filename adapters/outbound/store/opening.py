"""From a `--store` setting to an open store."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from waypost.adapters.outbound.store.database import Database
from waypost.adapters.outbound.store.keys import SqlKeys
from waypost.adapters.outbound.store.projections import SqlProjectionStore
from waypost.adapters.outbound.store.sqlite.database import SqliteDatabase
from waypost.adapters.outbound.store.sqlite.events import SqliteEvents
from waypost.domain.core.errors import InvalidInput, StoreError

if TYPE_CHECKING:
    from waypost.adapters.outbound.store.memos import SqlMemos
    from waypost.adapters.outbound.store.postgres.recorder import PostgresRecorder
    from waypost.adapters.outbound.store.tokens import SqlTokens

# A mistyped URL must not become a file's name, which would put its password in every message.
_NOT_A_PATH = re.compile(r"://|\bpostgres(ql)?:|\bpassword\s*=", re.IGNORECASE)


class Store:
    def __init__(self, database: Database, log: SqliteEvents | PostgresRecorder) -> None:
        self.database = database
        self.log = log
        self.projection_store = SqlProjectionStore(database)
        self.keys = SqlKeys(database)

    @cached_property
    def tokens(self) -> SqlTokens:
        from waypost.adapters.outbound.store.tokens import SqlTokens

        return SqlTokens(self.database)

    @cached_property
    def memos(self) -> SqlMemos:
        from waypost.adapters.outbound.store.memos import SqlMemos

        return SqlMemos(self.database)

    def close(self) -> None:
        self.database.close()


def open_store(location: str, project: Path, create: bool = True, light: bool = False) -> Store:
    """Without `create`, a store that does not exist reads as empty and is not made."""
    if _NOT_A_PATH.search(location):
        return _postgres(location, project, create) or open_sqlite(None)
    return open_sqlite(Path(location) if create or Path(location).exists() else None, light)


def open_sqlite(path: Path | None, light: bool = False) -> Store:
    """Open a SQLite store. `light` skips the eventsourcing library, which slows a hook by a
    third."""
    database = SqliteDatabase(path)
    if light:
        return Store(database, SqliteEvents(database))
    from waypost.adapters.outbound.store.sqlite.recorder import SqliteRecorder

    return Store(database, SqliteRecorder(database))


def _postgres(url: str, project: Path, create: bool) -> Store | None:
    if not url.startswith(("postgresql://", "postgres://")):
        raise InvalidInput(
            "Invalid settings", "The store is a file's path, or a URL that starts postgresql://."
        )
    try:
        from waypost.adapters.outbound.store.postgres.database import connect
        from waypost.adapters.outbound.store.postgres.recorder import PostgresRecorder
    except ImportError as error:
        raise StoreError(
            "Store unavailable",
            f"PostgreSQL's driver is missing ({error}). Install waypost with its extra "
            "'postgres': in a clone, pip install '.[postgres]'.",
        ) from error
    database = connect(url, project, create)
    return Store(database, PostgresRecorder(database)) if database else None
