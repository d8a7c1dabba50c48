"""Checking a projection's saved rows against a fold of the log up to the same event."""

from bisect import bisect_right
from contextlib import suppress
from typing import Any, NamedTuple

from waypost.application.audit.streams import LogProblem
from waypost.application.eventstore.ports import ProjectionStore, Recorder
from waypost.application.eventstore.rebuild import Rebuild
from waypost.application.eventstore.saved_projection import SavedProjection
from waypost.application.eventstore.saved_table import DamagedRow
from waypost.application.eventstore.tracking import TrackingPosition
from waypost.domain.core.record import Record
from waypost.projections.runs.summary import RunSummary

MAX_NAMED = 20
_REMEDY = "`waypost audit --rebuild` replaces them."


class _Copy(NamedTuple):
    """One table's rows, or its tagged ones. A server may save between two copies."""

    tracking: TrackingPosition
    table: str
    tagged: bool
    rows: dict[str, bytes]


class SavedCheck:
    """Checks one projection, unless it was never saved or was saved by another version."""

    def __init__(
        self,
        saved_projection: SavedProjection[Any],
        log: Recorder,
        projection_store: ProjectionStore,
    ) -> None:
        self._name = saved_projection.name
        self._log = log
        self._rebuilt = Rebuild(saved_projection.build)
        self._copies: list[_Copy] = []
        self._differing: set[str] = set()
        self._lost: list[LogProblem] = []
        self._unsound: str | None = None
        for table in self._rebuilt.tables:
            for tagged in (False, True):
                saved, rows = projection_store.scan(saved_projection.name, table, tagged)
                tracking = TrackingPosition.parse(saved)
                if tracking and tracking.version == saved_projection.version:
                    self._copies.append(_Copy(tracking, table, tagged, rows))
                    if not tracking.is_in(log):
                        self._unsound = _cut_off(tracking)
                elif saved and not tracking:
                    lost = f"The saved {self._name} rows have lost their tracking position."
                    self._unsound = f"{lost} {_REMEDY}"
        self._copies.sort(key=lambda copy: -copy.tracking.position)

    @property
    def done(self) -> bool:
        return not self._copies

    def fold(self, records: list[Record]) -> None:
        while self._copies:
            position = self._copies[-1].tracking.position
            cut = bisect_right(records, position, key=lambda record: record.position)
            self._rebuilt.fold(records[:cut])
            if not (records := records[cut:]):
                return
            self._compare(self._copies.pop())

    def problems(self, log_is_damaged: bool) -> list[LogProblem]:
        """Return the problems. If the log is damaged, only its lost events are reported."""
        while self._copies:
            self._compare(self._copies.pop())
        if self._lost or log_is_damaged:
            return self._lost
        if self._unsound or not self._differing:
            return [LogProblem(None, None, self._unsound)] if self._unsound else []
        named = ", ".join(sorted(self._differing)[:MAX_NAMED])
        if len(self._differing) > MAX_NAMED:
            named += f" and {len(self._differing) - MAX_NAMED:,} more"
        message = f"Saved {self._name} rows differ from a rebuild: {named}. {_REMEDY}"
        return [LogProblem(None, None, message)]

    def _compare(self, copy: _Copy) -> None:
        self._rebuilt.pack()
        rebuilt = self._rebuilt.scan(copy.table, copy.tagged)
        for key in sorted(copy.rows.keys() | rebuilt.keys()):
            if copy.rows.get(key) == rebuilt.get(key):
                continue
            saved = self._decoded(copy.table, copy.rows.get(key))
            if saved is None or saved != self._decoded(copy.table, rebuilt.get(key)):
                self._differing.add(f"{copy.table}/{key}")
                if isinstance(saved, RunSummary):
                    self._note_loss(saved)

    def _note_loss(self, listed: RunSummary) -> None:
        """Report a run that is shorter than the saved listing says. Its hash chain cannot show
        that."""
        last = self._log.last_event(listed.run_id)
        version = last.originator_version if last else 0
        if version < listed.version:
            message = f"The events from here to {listed.version} were once listed, and are missing."
            self._lost.append(LogProblem(listed.run_id, version + 1, message))

    def _decoded(self, table: str, state: bytes | None) -> object:
        with suppress(DamagedRow):
            return self._rebuilt.tables[table].decode(state) if state else None
        return None


def _cut_off(tracking: TrackingPosition) -> str:
    return (
        f"The saved projections end with an event at position {tracking.position:,} that is no "
        "longer in the log. The log was cut or rewritten."
    )
