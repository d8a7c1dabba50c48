"""Keeps a projection up to date with the notification log, and saves it now and then.

The tracking position says which event the saved rows end with. Every read of a saved row checks it
and every save swaps it, so processes that share a store never count an event twice. The library's
own tracking records refuse only a position that fails to advance, which lets two batches overlap.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from os import urandom
from threading import RLock
from typing import Any, Generic, TypeVar

import msgspec

from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.paging import Progress, following, pages, unwatched
from waypost.application.eventstore.ports import ProjectionStore, Recorder
from waypost.application.eventstore.rebuild import P, Rebuild
from waypost.application.eventstore.saved_table import DamagedRow, SavedTable, rows_between, rows_of
from waypost.application.eventstore.tracking import TrackingPosition
from waypost.domain.core.errors import StoreError
from waypost.domain.core.record import Record
from waypost.projections.tables import T, Table, Tables

A = TypeVar("A")

SAVE_EVERY = 600
"""The fewest events between saves, and so about the most that a new process must fold."""

BYTES_PER_EVENT = 100
"""A large projection is saved less often, so that saving costs each event no more than this."""

SAVE_EVERY_BYTES = 8_000_000
"""The most bytes of events that are held unfolded, or that a new process must fold."""

SAVE_EVERY_IN_BULK = 50_000
"""The events between saves while a projection is far behind."""

MAX_KEPT_SCANS = 256
MAX_KEPT_SCAN_BYTES = 16_000


class _Superseded(Exception):
    """Another process saved the projection, so the rows in memory no longer fit the saved ones."""


class SavedProjection(Generic[P]):
    def __init__(
        self,
        name: str,
        version: int,
        build: Callable[[Tables], P],
        log: Recorder,
        store: ProjectionStore,
    ) -> None:
        self.name = name
        self.version = version
        self.build = build
        self._log = log
        self._store = store
        self._chains = Chains(log)
        self._lock = RLock()
        self._open = False
        self._interval = SAVE_EVERY
        self._polls = 0
        """How many polls of the log have begun."""
        self._commits: deque[list[Record]] = deque()
        """This process's latest commits, left here for whoever holds the lock next."""

    @property
    def position(self) -> int:
        """During a query, the position of the last event that the answer includes."""
        return self._position

    def read(self, query: Callable[[P], A], poll: bool = True, until: int | None = None) -> A:
        """Answer a query as of now. Without `poll`, as of this process's last append.

        With `until` it folds no further than that position, though it may be past it already.
        """
        polls = self._polls  # one that begins while this thread waits will do for it too
        with self._lock:
            trust = True
            while True:
                try:
                    if not self._open:
                        self._reset(trust)
                    self._take_commits()
                    if self._noticed:
                        self._fold_noticed()
                    if self._behind or (poll and polls == self._polls):
                        self._catch_up(until)
                    return query(self._projection)
                except _Superseded:
                    self._open, trust = False, True
                except DamagedRow:
                    self._open = trust = False
                except StoreError:
                    self._open = False
                    raise

    def rows(self, table: Callable[[P], Table[T]], tag: str | bool = False) -> dict[str, T]:
        """A table's rows: all, those with any tag (True), or those with one tag."""
        return self.read(lambda projection: rows_of(table(projection), tag))

    def highest(self, table: Callable[[P], Table[T]], low: str, high: str, limit: int) -> list[T]:
        """A table's rows with the highest tags in a range, as of the last read."""
        return self.read(lambda p: rows_between(table(p), low, high, limit), poll=False)

    def notice(self, records: list[Record]) -> None:
        """Take this process's own events, which are already durable, without reading them back.

        They are folded at the next read or save. A batch costs much less than folding after each
        disk sync, which leaves the processor's caches cold. A writer never waits for a reader.
        """
        self._commits.append(records)
        if not self._lock.acquire(blocking=False):
            return
        try:
            if not self._open:
                self._reset(trust=True)
            self._take_commits()
            if self._is_save_due(records[-1].position):
                self.read(lambda _: None)
        except StoreError:
            self._open = False
            self._commits.clear()
        finally:
            self._lock.release()

    def save_sooner(self, events: int) -> None:
        """Save more often, for a one-call process whose successor would fold the same events
        again."""
        self._interval = events

    def rebuild(self, *others: "SavedProjection[Any]", progress: Progress = unwatched) -> None:
        """Replace the saved rows of this projection and of `others`, in one pass over the log.

        The fold is done separately, so servers use the old rows until the new ones are complete.
        """
        chains = Chains(self._log)
        rebuilt = [(projection, Rebuild(projection.build)) for projection in (self, *others)]
        for page in pages(self._log, progress=progress):
            records = chains.read(page)
            for _, fold in rebuilt:
                fold.fold(records)
        for projection, fold in rebuilt:
            projection._replace(fold)

    def discard(self) -> None:
        self._replace(Rebuild(self.build))

    def load(self, table: str, key: str) -> bytes | None:
        return self._checked(*self._store.load(self.name, table, key)) if self._based else None

    def scan(self, table: str, tag: str | bool) -> dict[str, bytes]:
        return self._scanned(self._store.scan, table, tag)

    def scan_highest(self, table: str, low: str, high: str, limit: int) -> dict[str, bytes]:
        return self._scanned(self._store.highest, table, low, high, limit)

    def _scanned(
        self, scan: Callable[..., tuple[bytes, dict[str, bytes]]], *arguments: object
    ) -> dict[str, bytes]:
        """The saved rows change only with the tracking position, so small answers are kept."""
        if not self._based:
            return {}
        if (rows := self._scans.get(arguments)) is None:
            rows = self._checked(*scan(self.name, *arguments))
            if len(self._scans) >= MAX_KEPT_SCANS:
                self._scans.clear()
            if sum(map(len, rows.values())) <= MAX_KEPT_SCAN_BYTES:
                self._scans[arguments] = rows
        return rows

    def _replace(self, rebuilt: Rebuild[P]) -> None:
        rows, tracking = list(rebuilt.rows()), self._new_tracking(rebuilt.position, rebuilt.hash)
        with self._lock:
            self._open = False
            while not self._store.save(
                self.name, self._saved_tracking(), tracking, rows, afresh=True
            ):
                continue

    def _checked(self, tracking: bytes, found: A) -> A:
        if tracking != self._tracking:
            raise _Superseded
        return found

    def _reset(self, trust: bool) -> None:
        self._tracking = self._saved_tracking()
        tracking = self._valid(self._tracking) if trust else None
        self._based = tracking is not None
        self._position, self._hash = (tracking.position, tracking.hash) if tracking else (0, "")
        self._save_at = self._position + self._interval if trust else 0
        self._noticed: list[Record] = []
        self._scans: dict[tuple[object, ...], dict[str, bytes]] = {}
        self._unsaved_bytes = 0
        self._tables: list[SavedTable[Any]] = []
        self._projection = self.build(self._table)
        self._open = self._behind = True

    def _valid(self, saved: bytes) -> TrackingPosition | None:
        """Parse a saved position. It is valid only if its version matches and its event is in the
        log."""
        tracking = TrackingPosition.parse(saved)
        return (
            tracking
            if tracking and tracking.version == self.version and tracking.is_in(self._log)
            else None
        )

    def _saved_tracking(self) -> bytes:
        return self._store.load(self.name, "", "")[0]

    def _new_tracking(self, position: int, last_hash: str) -> bytes:
        return msgspec.json.encode(
            TrackingPosition(self.version, position, last_hash, urandom(4).hex())
        )

    def _table(
        self, name: str, row: type[T], tag: Callable[[T], str | None] | None = None
    ) -> Table[T]:
        table = SavedTable(self, name, row, tag)
        self._tables.append(table)
        return table

    def _catch_up(self, until: int | None) -> None:
        self._polls += 1
        self._behind = True
        for rows, is_full in following(self._log, self._position, until):
            self._fold(self._chains.read(rows))
            self._unsaved_bytes += sum([len(row.state) for row in rows])
            if is_full and self._position >= self._save_at + SAVE_EVERY_IN_BULK:
                self._try_to_save()
        if self._is_save_due(self._position):
            self._try_to_save()
        self._behind = until is not None

    def _is_save_due(self, position: int) -> bool:
        """Whether to save now, after either many events or many bytes."""
        return position >= self._save_at or self._unsaved_bytes >= SAVE_EVERY_BYTES

    def _try_to_save(self) -> None:
        self._save_at, self._unsaved_bytes = self._position + self._interval, 0
        with suppress(StoreError):  # a store that cannot be written can still be read
            self._save()

    def _take_commits(self) -> None:
        while self._commits:
            records = self._commits.popleft()
            last = self._noticed[-1].position if self._noticed else self._position
            if records[0].position == last + 1:
                self._noticed += records
                for record in records:
                    self._unsaved_bytes += len(record.call)
            elif records[-1].position > last:  # or else a poll has found them already
                self._behind = True

    def _fold_noticed(self) -> None:
        self._fold(self._noticed)
        self._chains.trust(self._noticed)
        self._noticed = []

    def _fold(self, records: list[Record]) -> None:
        self._open = False  # if the fold is interrupted, its partial result must not be kept
        self._projection.fold(records)
        self._position, self._hash = records[-1].position, records[-1].hash
        self._open = True

    def _save(self) -> None:
        rows = [row for table in self._tables for row in table.changes()]
        tracking = self._new_tracking(self._position, self._hash)
        if not self._store.save(self.name, self._tracking, tracking, rows, afresh=not self._based):
            raise _Superseded
        self._tracking, self._based = tracking, True
        self._scans.clear()
        for table in self._tables:
            table.cool()
        largest = max((len(row[3] or b"") for row in rows), default=0)
        self._interval = max(SAVE_EVERY, largest // BYTES_PER_EVENT)
        self._save_at = self._position + self._interval
