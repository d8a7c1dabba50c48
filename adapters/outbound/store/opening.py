"""From a `--store` setting to an open store."""

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from waypost.adapters.outbound.store.database import Database
from waypost.adapters.outbound.store.sqlite import SqliteDatabase
from waypost.adapters.outbound.store.tables import SqlKeys, SqlLog, SqlProjectionStore
from waypost.domain.core.errors import InvalidInput, StoreError

if TYPE_CHECKING:
    from waypost.adapters.outbound.store.tokens import SqlTokens

# A mistyped URL must not become a file's name, which would put its password in every message.
_NOT_A_PATH = re.compile(r"://|\bpostgres(ql)?:|\bpassword\s*=", re.IGNORECASE)


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.log = SqlLog(database)
        self.projection_store = SqlProjectionStore(database)
        self.keys = SqlKeys(database)

    @cached_property
    def tokens(self) -> "SqlTokens":
        from waypost.adapters.outbound.store.tokens import SqlTokens

        return SqlTokens(self.database)

    def close(self) -> None:
        self.database.close()


def open_store(location: str, project: Path, create: bool = True) -> Store:
    """Without `create`, a store that does not exist reads as empty and is not made."""
    if _NOT_A_PATH.search(location):
        return Store(_postgres(location, project, create) or SqliteDatabase(None))
    return Store(SqliteDatabase(Path(location) if create or Path(location).exists() else None))


def _postgres(url: str, project: Path, create: bool) -> Database | None:
    if not url.startswith(("postgresql://", "postgres://")):
        raise InvalidInput(
            "Invalid settings", "The store is a file's path, or a URL that starts postgresql://."
        )
    try:
        from waypost.adapters.outbound.store.postgres import connect
    except ImportError as error:
        raise StoreError(
            "Store unavailable",
            f"PostgreSQL's driver is missing ({error}). Install waypost with its extra "
            "'postgres': in a clone, pip install '.[postgres]'.",
        ) from error
    return connect(url, project, create)
