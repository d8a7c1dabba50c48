"""Where a projection keeps its rows. A plain dict will do; a saved projection supplies its own."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from msgspec import Struct

from waypost.domain.core.record import Record

T = TypeVar("T")


class Row(Struct, array_like=True, gc=False):
    """A row, or a part of one. It must never refer back to what holds it.

    The cyclic collector does not track it, which also makes setting a field much quicker.
    """


class Table(Protocol[T]):
    def get(self, key: str, /) -> T | None: ...

    def __setitem__(self, key: str, row: T, /) -> None: ...

    def __delitem__(self, key: str, /) -> None: ...


class Tables(Protocol):
    def __call__(
        self, name: str, row: type[T], tag: Callable[[T], str | None] | None = None
    ) -> Table[T]:
        """Return a table whose rows can later be found by their `tag`."""


class Projection(Protocol):
    def fold(self, records: Sequence[Record]) -> object:
        """Fold the log's next events. The rows must not depend on how it is cut into batches."""


def in_memory(name: str, row: type[T], tag: Callable[[T], str | None] | None = None) -> Table[T]:
    return {}
