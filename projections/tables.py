"""Where a projection keeps its rows. A plain dict will do; a saved projection supplies its own."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from waypost.domain.core.record import Record

T = TypeVar("T")


class Table(Protocol[T]):
    def get(self, key: str, /) -> T | None: ...

    def __setitem__(self, key: str, row: T, /) -> None: ...

    def __delitem__(self, key: str, /) -> None: ...


class Tables(Protocol):
    def __call__(
        self, name: str, row: type[T], tag: Callable[[T], str | None] | None = None
    ) -> Table[T]:
        """Give a table whose rows can later be found by their `tag`."""


class Projection(Protocol):
    def apply(self, record: Record) -> object: ...


def in_memory(name: str, row: type[T], tag: Callable[[T], str | None] | None = None) -> Table[T]:
    return {}
