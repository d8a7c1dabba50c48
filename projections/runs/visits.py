"""When each step began, waited, ended, failed or was done again.

This is the only fold that works that out. The totals, a run's story, its timeline and the export
all read the visits that it gives.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct, field

from waypost.domain.core import events
from waypost.domain.core.record import Record, Recorded
from waypost.projections.statistics.totals import count
from waypost.projections.tables import Row

LEFT_OPEN_AFTER = timedelta(hours=1)
"""After a silence this long, the log cannot tell how much of a step's time was work."""
MILLISECOND = timedelta(milliseconds=1)

_SignOfLife = events.LeaseRenewed | events.ToolObserved | events.CommandStarted


class OpenVisit(Row):
    """A step that was handed out and has not ended, or else only a wait, as at a loop's cap."""

    step: str
    started_at: datetime
    handed_out: bool = True
    waiting_since: datetime | None = None
    waiting_for: str = ""
    waited_ms: float = 0.0
    submitted_ms: float | None = None
    """The working time before a person was asked. All the time after that is waiting."""
    left_open: bool = False
    seen_at: datetime | None = None
    """When its holder was last active, if that is later than its start."""
    actor: str = ""
    claimed: bool = False
    """Whether a worker holds it, and not the lead agent."""

    def working_ms(self, at: datetime) -> float | None:
        if self.submitted_ms is not None or not self.handed_out:
            return self.submitted_ms
        return ((self.waiting_since or at) - self.started_at) / MILLISECOND - self.waited_ms

    def stop_waiting(self, at: datetime) -> float:
        """End the wait, and return its length in milliseconds."""
        waited = max((at - (self.waiting_since or at)) / MILLISECOND, 0.0)
        self.waiting_since = None
        self.waited_ms += waited
        return waited


class Visit(Struct, gc=False):
    """One finished attempt at a step."""

    step: str
    instance: str
    result: Literal["passed", "failed", "skipped", "unfinished"]
    ended_by: Record
    started_at: datetime
    handed_out: bool = False
    elapsed_ms: float | None = None
    """The time taken, less any waiting. It is the working time unless the step was `left_open`."""
    left_open: bool = False
    waited_ms: float = 0.0
    round: int = 0
    """How many times the run has now done this instance. A loop's rounds each start from 1."""
    failures_before: int = 0
    """How often it had failed since it last passed."""

    @property
    def working_ms(self) -> float | None:
        if self.left_open or self.elapsed_ms is None:
            return None
        return self.elapsed_ms if self.elapsed_ms > 0.0 else 0.0


class Visits(Row):
    """One run's visits. They are keyed by instance, so steps may overlap and repeat."""

    last_at: datetime
    open: dict[str, OpenVisit] = field(default_factory=dict)
    rounds: dict[str, int] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)
    last_wait_ms: float = 0.0
    """How long the person took over the latest answer."""
    last_imported_at: datetime | None = None

    @property
    def current_step(self) -> str | None:
        """Of several open steps, the one that was opened first."""
        return next((visit.step for visit in self.open.values() if visit.step), None)

    @property
    def active_steps(self) -> list[str]:
        return [key for key, visit in self.open.items() if visit.step]

    @property
    def waiting_for(self) -> str | None:
        """What the run is waiting for. A person comes first, since nothing else ends that wait."""
        waits = [visit.waiting_for for visit in self.open.values() if visit.waiting_since]
        return "approval" if "approval" in waits else next(iter(waits), None)

    def at_work(self) -> dict[str, OpenVisit]:
        """The steps that somebody is doing."""
        return {key: v for key, v in self.open.items() if v.handed_out and not v.waiting_since}

    def apply(self, record: Record) -> Sequence[Visit]:
        """Fold an event, and return the visits that it ended."""
        kind = type(record.event)
        if record.at != self.last_at and kind is not events.RequestAcknowledged:
            self.move_to(record.at)
        return VISIT_FOLDS[kind](self, record) or () if kind in VISIT_FOLDS else ()

    def move_to(self, at: datetime) -> None:
        """Advance the clock to an event's time. Call it before folding the event."""
        if at - self.last_at > LEFT_OPEN_AFTER:
            for visit in self.open.values():
                visit.left_open |= not visit.waiting_since and visit.submitted_ms is None
        self.last_at = at

    def _opened(self, record: Recorded[events.ActionOpened]) -> Sequence[Visit]:
        event = record.event
        ended: Sequence[Visit] = ()
        if event.instance and event.instance in self.open:
            ended = (self._end(event.instance, "unfinished", record),)
        elif self.open and not event.instance:
            ended = self._end_all(record)
        visit = self.open[event.instance or event.step] = OpenVisit(event.step, record.at)
        visit.actor, visit.claimed = record.actor, bool(event.holder)
        return ended

    def _closed(self, record: Recorded[events.ActionClosed]) -> Sequence[Visit]:
        event = record.event
        key = event.instance or event.step
        if key not in self.open and not event.instance:
            self._resumed(record)
        visit = self._end(key, event.result, record, event.step)
        if record.channel == "import":
            self._time_import(visit, event.duration_ms, event.measured)
        elif event.duration_ms is not None:
            visit.elapsed_ms, visit.left_open = event.duration_ms, False
            if not visit.handed_out:
                with suppress(OverflowError):
                    visit.started_at -= event.duration_ms * MILLISECOND
        visit.round = event.attempt if event.instance else count(self.rounds, key)
        if event.result == "failed":
            visit.failures_before = count(self.failures, key) - 1
        elif self.failures:
            visit.failures_before = self.failures.pop(key, 0)
        return (visit,)

    def _skipped(self, record: Recorded[events.StepSkipped]) -> Sequence[Visit]:
        event = record.event
        return [self._end(event.instance or event.step, "skipped", record, event.step)]

    def _withdrawn(self, record: Recorded[events.StepWithdrawn]) -> Sequence[Visit]:
        key = record.event.instance or record.event.step
        return [self._end(key, "unfinished", record)] if key in self.open else []

    def _seen(self, record: Recorded[_SignOfLife]) -> None:
        if visit := self.open.get(record.event.instance or record.event.step):
            visit.seen_at = record.at

    def _command_started(self, record: Recorded[events.CommandStarted]) -> None:
        self._seen(record)
        visit = self.open.get(record.event.instance)
        if visit and visit.waiting_since and visit.waiting_for == events.LACKS_PERMISSION:
            self.last_wait_ms = visit.stop_waiting(record.at)
            if not visit.handed_out:
                del self.open[record.event.instance]

    def _timer_set(self, record: Recorded[events.TimerSet]) -> None:
        if record.event.pause and (visit := self.open.get(record.event.instance)):
            visit.waiting_since, visit.waiting_for = record.at, "timer"

    def _finished(self, record: Record) -> Sequence[Visit]:
        self.last_imported_at = None
        return self._end_all(record)

    def _asked(self, record: Recorded[events.ApprovalRequested]) -> None:
        step, at = record.event.step, record.at
        visit = self.open.setdefault(record.event.instance or step, OpenVisit(step, at, False))
        visit.waiting_since, visit.waiting_for = at, "approval"
        visit.submitted_ms = visit.working_ms(at)

    def _answered(self, record: Recorded[events.ApprovalGranted | events.ApprovalRejected]) -> None:
        key = record.event.instance
        visit = self.open.get(key or record.event.step)
        self.last_wait_ms = visit.stop_waiting(record.at) if visit else 0.0
        if key and visit and not visit.handed_out:
            del self.open[key]

    def _paused(self, record: Recorded[events.RunPaused]) -> None:
        key = record.event.instance
        if key not in self.open and (key or not self.open):
            self.open[key] = OpenVisit(record.event.step, record.at, handed_out=False)
        for visit in [self.open[key]] if key else self.open.values():
            visit.waiting_since = visit.waiting_since or record.at
            visit.waiting_for = record.event.reason

    def _resumed(self, record: Record) -> None:
        for visit in self.open.values():
            visit.stop_waiting(record.at)

    def _end(self, key: str, result: Any, record: Record, step: str = "") -> Visit:
        was = self.open.pop(key, None)
        if was is None:
            return Visit(step, key, result, record, record.at)
        elapsed = was.working_ms(record.at)
        if was.waiting_since:
            was.stop_waiting(record.at)
        started = was.started_at if was.handed_out else record.at
        left_open = was.left_open and was.handed_out
        return Visit(
            was.step,
            key,
            result,
            record,
            started,
            was.handed_out,
            elapsed,
            left_open,
            was.waited_ms,
        )

    def _end_all(self, record: Record) -> Sequence[Visit]:
        return [self._end(key, "unfinished", record) for key in list(self.open)]

    def _time_import(self, visit: Visit, ms: float | None, measured: bool) -> None:
        """Time an imported step. Its gap may span a night, and rows that had no time all share
        one."""
        before, self.last_imported_at = self.last_imported_at, self.last_at
        if ms is None and before and self.last_at > before:
            ms = (self.last_at - before) / MILLISECOND
        visit.elapsed_ms = ms
        visit.left_open = not measured and ms is not None and ms > LEFT_OPEN_AFTER / MILLISECOND


VISIT_FOLDS: dict[type[events.Event], Callable[[Visits, Any], Sequence[Visit] | None]] = {
    events.ActionOpened: Visits._opened,
    events.ActionClosed: Visits._closed,
    events.StepSkipped: Visits._skipped,
    events.StepWithdrawn: Visits._withdrawn,
    events.LeaseRenewed: Visits._seen,
    events.ToolObserved: Visits._seen,
    events.CommandStarted: Visits._command_started,
    events.TimerSet: Visits._timer_set,
    events.RunFinished: Visits._finished,
    events.ApprovalRequested: Visits._asked,
    events.ApprovalGranted: Visits._answered,
    events.ApprovalRejected: Visits._answered,
    events.RunPaused: Visits._paused,
    events.RunResumed: Visits._resumed,
}
