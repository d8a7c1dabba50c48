"""What the use cases need of a store. Failures are raised as `StoreError`.

`StoredEvent`, `Notification` and `Recorder` have the fields and methods of their namesakes in the
eventsourcing library, which takes them as its own. They are declared again here because a Struct
is built many times faster than a frozen dataclass, and a hook has no time to import the library.
"""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

SavedRow = tuple[str, str, str | None, bytes | None]
"""The table, key, tag and bytes of a projection's row. If the bytes are None, it is deleted."""


class StoredEvent(Struct, frozen=True, gc=False):
    """An event as a row. The originator is its run."""

    originator_id: str
    originator_version: int
    topic: str
    state: bytes


class Notification(StoredEvent, frozen=True, gc=False):
    id: int
    """The event's position in the log. Positions grow in commit order and may have gaps."""


class Conflict(Exception):
    """Another writer got there first. Nothing was appended."""


class Recorder(Protocol):
    """The append-only table of events."""

    @property
    def store_id(self) -> str: ...

    def insert_events(self, stored_events: Sequence[StoredEvent]) -> Sequence[int]:
        """Store all of them durably and return their positions, or raise `Conflict`."""

    def select_events(
        self,
        originator_id: str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> list[Notification]: ...

    def select_notifications(
        self, start: int | None, limit: int, stop: int | None = None
    ) -> list[Notification]: ...

    def sizes_in_log(self, after: int, until: int | None, limit: int) -> list[int]:
        """The size in bytes of each event past a position, found without reading the events."""

    def sizes_in_run(
        self, run_id: str, after: int | None, until: int | None, limit: int
    ) -> list[int]:
        """The same for a run's events past a version."""

    def max_notification_id(self) -> int:
        """The position of the last event, or 0 if the log is empty."""

    def last_event(self, run_id: str) -> Notification | None: ...

    def run_ids(self, prefix: str, limit: int) -> list[str]: ...


class ProjectionStore(Protocol):
    """Saved projections. Each read also returns the tracking position, as of the same moment."""

    def load(self, projection: str, table: str, key: str) -> tuple[bytes, bytes | None]: ...

    def scan(
        self, projection: str, table: str, tag: str | bool = False
    ) -> tuple[bytes, dict[str, bytes]]:
        """All rows, those with any tag (True), or those with one tag."""

    def highest(
        self, projection: str, table: str, low: str, high: str, limit: int
    ) -> tuple[bytes, dict[str, bytes]]:
        """The rows with the highest tags from `low` to `high`."""

    def save(
        self, projection: str, seen: bytes, tracking: bytes, rows: Sequence[SavedRow], afresh: bool
    ) -> bool:
        """Write rows and a new tracking position, unless the saved one is no longer `seen`."""


class Keys(Protocol):
    """One key for each run that holds personal data, kept outside the events."""

    def get(self, run_id: str) -> bytes | None: ...

    def add(self, run_id: str, key: bytes) -> bytes:
        """Store a key unless the run has one, and return the one that it has now."""

    def all(self) -> dict[str, bytes]: ...

    def destroy(self, run_id: str) -> None:
        """Remove a key so that the store's files no longer hold it."""
