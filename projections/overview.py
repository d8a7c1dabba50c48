"""The listing of runs and the totals of each definition, folded together in one pass."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct, field

from waypost.domain import events
from waypost.domain.record import Record
from waypost.domain.vocabulary import END, Kind, Mode, Outcome
from waypost.projections.tables import Tables, in_memory
from waypost.projections.totals import Totals, count

Status = Literal["running", "waiting", "stalled", "finished", "damaged"]
STALLED_AFTER = timedelta(days=1)
_MILLISECOND = timedelta(milliseconds=1)


class RunSummary(Struct, array_like=True):
    run_id: str
    kind: Kind
    definition: str
    digest: str
    mode: Mode
    task: str
    actor: str
    started_at: datetime
    last_at: datetime
    version: int = 1
    finished: bool = False
    outcome: Outcome | None = None
    step: str | None = None
    last_step: str | None = None
    stopped_at: str | None = None
    """The step in hand, or else the last one done, when the run finished."""

    eligible: int = 0
    followed: int = 0
    took: dict[str, int] = field(default_factory=dict)
    opened_at: datetime | None = None
    """When the step in hand was opened, moved later by any time spent waiting."""

    waiting_since: datetime | None = None
    waiting_for: str = ""
    erased: bool = False
    damaged: bool = False

    def status(self, now: datetime) -> Status:
        if self.damaged:
            return "damaged"
        if self.finished:
            return "finished"
        if self.waiting_since:
            return "waiting"
        return "stalled" if now - self.last_at >= STALLED_AFTER else "running"


class Overview:
    """An open run is tagged with its definition's name, so open runs are found without a scan."""

    VERSION = 1

    def __init__(self, table: Tables = in_memory) -> None:
        self.runs = table("runs", RunSummary, lambda r: None if r.finished else r.definition)
        self.totals = table("totals", Totals)
        self.requests = table("requests", str)
        self.sessions = table("sessions", str)
        self.damage = table("damage", str)

    def apply(self, record: Record) -> None:
        event = record.event
        if record.request_id:
            self.requests[record.request_id] = record.run_id
        if type(event) is events.RunStarted:
            self._start(record, event)
        elif type(event) is not events.DefinitionPinned:
            run = self.runs.get(record.run_id)
            totals = run and self.totals.get(run.definition)
            if run and totals and type(event) is not events.Unreadable:
                if record.version != run.version + 1:
                    self._mark_damaged(run, record)
                run.version, run.last_at = record.version, record.at
                self._fold(run, totals, event)
            else:
                self._mark_damaged(run, record)

    def _start(self, record: Record, started: events.RunStarted) -> None:
        name, kind, digest = started.definition, started.kind, started.digest
        self.runs[record.run_id] = RunSummary(
            record.run_id, kind, name, digest, started.mode, started.task,
            record.actor, record.at, record.at,
        )  # fmt: skip
        totals = self.totals.get(name) or Totals(name, kind, digest)
        totals.kind, totals.digest, totals.runs = kind, digest, totals.runs + 1
        self.totals[name] = totals

    def _fold(self, run: RunSummary, totals: Totals, event: events.Event) -> None:
        match event:
            case events.ActionClosed():
                _close(run, totals, event)
            case events.ActionOpened():
                run.step, run.opened_at, run.waiting_since = event.step, run.last_at, None
                if event.missing:
                    totals.step(event.step).add_missing(event.missing)
            case events.Verdict():
                followed = type(event) is events.RecommendationFollowed
                run.eligible += 1
                run.followed += followed
                about = event.taken if followed else event.recommended[0]
                totals.add_verdict(event, followed, None if about == END else about)
            case events.StepSkipped():
                totals.step(event.step).add_skip(event)
                if event.step == run.step:
                    run.step = run.opened_at = None
            case events.RunFinished(outcome):
                run.stopped_at = run.step or run.last_step
                run.finished, run.outcome = True, outcome
                run.step = run.opened_at = run.waiting_since = None
                _count_ending(run, totals, 1)
            case events.OutcomeSet(outcome):
                _count_ending(run, totals, -1)
                run.outcome = outcome
                _count_ending(run, totals, 1)
            case events.RunReopened():
                _count_ending(run, totals, -1)
                run.finished, run.outcome = False, None
            case events.ApprovalRequested(step):
                run.step, run.waiting_since, run.waiting_for = step, run.last_at, "approval"
            case events.RunPaused(reason):
                run.waiting_since, run.waiting_for = run.waiting_since or run.last_at, reason
            case events.ApprovalGranted() | events.ApprovalRejected() | events.RunResumed():
                _stop_waiting(run)
            case events.DepartureRefused():
                totals.refused += 1
            case events.SessionJoined(session):
                self.sessions[session] = run.run_id
            case events.RunErased():
                run.erased = True

    def _mark_damaged(self, run: RunSummary | None, record: Record) -> None:
        if run:
            run.damaged = True
        if self.damage.get(record.run_id) is None:
            self.damage[record.run_id] = (
                f"Run {record.run_id} is damaged at or before version {record.version}, "
                "so figures may be incomplete. `waypost audit` shows more."
            )


def _close(run: RunSummary, totals: Totals, closed: events.ActionClosed) -> None:
    if run.waiting_since:
        _stop_waiting(run)
    ms = closed.duration_ms
    if closed.step == run.step:
        if ms is None and run.opened_at:
            ms = (run.last_at - run.opened_at) / _MILLISECOND
        run.step = run.opened_at = None
    totals.step(closed.step).add_close(closed, ms)
    before = run.last_step
    count(totals.first_steps if before is None else totals.step(before).followers, closed.step)
    count(run.took, closed.step)
    run.last_step = closed.step


def _stop_waiting(run: RunSummary) -> None:
    if run.opened_at and run.waiting_since:
        run.opened_at += run.last_at - run.waiting_since
    run.waiting_since = None


def _count_ending(run: RunSummary, totals: Totals, by: int) -> None:
    outcome = run.outcome or "unknown"
    count(totals.outcomes, outcome, by)
    if run.last_step is not None:
        count(totals.last_steps, run.last_step, by)
    if run.outcome == "abandoned" and run.stopped_at:
        totals.step(run.stopped_at).abandoned += by
    if run.outcome:
        for step in run.took:
            count(totals.step(step).outcomes, outcome, by)
