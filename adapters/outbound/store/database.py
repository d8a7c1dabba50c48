"""What the tables need of a database, so that each is written once for every backend."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from waypost.domain.core.errors import StoreError

Parameters = Sequence[object]

LOCK_SECONDS = 15
"""How long a write waits for another program's lock."""


class Statements(Protocol):
    """SQL with `?` for each parameter. Failures are raised as `StoreError`."""

    def query(self, sql: str, parameters: Parameters = ()) -> list[Any]: ...

    def repeat(self, sql: str, rows: Sequence[Parameters]) -> None: ...


class Database(Statements, Protocol):
    @property
    def where(self) -> str:
        """The store's location, without any password, for use in messages."""

    @property
    def position(self) -> str:
        """The column of `stored_events` that orders the log."""

    @property
    def state(self) -> str:
        """An expression for a `state` column that always gives bytes."""

    def transaction(self) -> AbstractContextManager[Statements]: ...

    def scrub(self) -> None:
        """Erase deleted rows from the database's files."""

    def close(self) -> None: ...


def store_changed(where: str, fault: str) -> StoreError:
    return StoreError(
        "Store changed",
        f"{where} is no longer the store that this program opened: {fault}. Do not count this call "
        "as recorded. Stop every program that uses the store, put it back or restore it from a "
        "backup, and start them again.",
    )
