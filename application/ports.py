"""What every use case needs from outside. A port that one kind alone needs lives beside it."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from waypost.domain.core.definition import Definition

NewRow = tuple[str, int, str, bytes]
"""Run id, version, topic and stored bytes."""

Row = tuple[int, str, int, str, bytes]
"""A position in the log, then as `NewRow`. Positions grow in commit order and may have gaps."""

SavedRow = tuple[str, str, str | None, bytes | None]
"""Table, key, tag and bytes of a projection's row. No bytes means that it is deleted."""


class Conflict(Exception):
    """Another writer got there first. Nothing was appended."""


class Log(Protocol):
    """The append-only table of events. Failures are raised as `StoreError`."""

    @property
    def id(self) -> str: ...

    def append(self, rows: Sequence[NewRow]) -> Sequence[int]:
        """Store all rows durably or none, and return their positions."""

    def stream(self, run_id: str, after: int = 0, limit: int = ...) -> list[Row]: ...

    def read(self, after: int, limit: int) -> list[Row]: ...

    def last(self, run_id: str) -> Row | None: ...

    def head(self) -> int: ...

    def run_ids(self, prefix: str, limit: int) -> list[str]: ...


class ProjectionStore(Protocol):
    """Saved projections. Each read also gives the view's mark, from the same moment."""

    def load(self, view: str, table: str, key: str) -> tuple[bytes, bytes | None]: ...

    def scan(
        self, view: str, table: str, tag: str | bool = False
    ) -> tuple[bytes, dict[str, bytes]]:
        """All rows, those with any tag (True), or those with one tag."""

    def save(
        self, view: str, seen: bytes, mark: bytes, rows: Sequence[SavedRow], afresh: bool
    ) -> bool:
        """Write rows and a new mark, unless the mark is no longer `seen`."""


class Keys(Protocol):
    """One key for each run that holds personal data, kept outside the events."""

    def get(self, run_id: str) -> bytes | None: ...

    def add(self, run_id: str, key: bytes) -> bytes:
        """Store a key unless the run has one, and return the one that it has now."""

    def all(self) -> dict[str, bytes]: ...

    def destroy(self, run_id: str) -> None:
        """Remove a key so that the store's files no longer hold it."""


class Problem(Struct, frozen=True):
    severity: Literal["error", "warning"]
    path: str
    line: int
    message: str


class Found(Struct, frozen=True):
    definition: Definition
    path: str


class Survey(Struct, frozen=True):
    found: dict[str, Found]
    problems: list[Problem]


class Library(Protocol):
    """The definitions as they now stand on disk."""

    def survey(self) -> Survey: ...

    def get(self, name: str) -> Definition | None: ...
