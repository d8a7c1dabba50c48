"""From a `--store` setting to an open store."""

from pathlib import Path

from waypost.adapters.store.database import Database
from waypost.adapters.store.sqlite import SqliteDatabase
from waypost.adapters.store.tables import SqlKeys, SqlLog, SqlShelf


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.log = SqlLog(database)
        self.shelf = SqlShelf(database)
        self.keys = SqlKeys(database)

    def close(self) -> None:
        self.database.close()


def open_store(location: str, project: Path, create: bool = True) -> Store:
    """Without `create`, a store that does not exist reads as empty and is not made."""
    path = Path(location)
    return Store(SqliteDatabase(path if create or path.exists() else None))
