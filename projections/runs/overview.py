"""The listing of runs and the totals of each definition, folded together in one pass."""

from collections.abc import Callable
from typing import Any

from waypost.domain.core import events
from waypost.domain.core.record import Record, Recorded
from waypost.domain.core.vocabulary import END, Kind
from waypost.projections.runs.summary import (
    LEFT_OPEN_AFTER,
    MILLISECOND,
    STALLED_AFTER,
    RunSummary,
    Status,
)
from waypost.projections.statistics.totals import LOOPING, Totals, count
from waypost.projections.tables import Tables, in_memory

__all__ = ["STALLED_AFTER", "Overview", "RunSummary", "Status"]

_LEFT_OPEN_MS = LEFT_OPEN_AFTER / MILLISECOND


class Overview:
    """An open run is tagged with its definition's name, so open runs are found without a scan."""

    VERSION = 1

    def __init__(self, table: Tables = in_memory) -> None:
        self.runs = table("runs", RunSummary, lambda r: None if r.finished else r.definition)
        self.totals = table("totals", Totals)
        self.requests = table("requests", str)
        self.latest = table("latest", str)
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
            if not run or not totals or type(event) is events.Unreadable:
                self._mark_damaged(run, record)
                return
            if record.version != run.version + 1:
                self._mark_damaged(run, record)
            run.version = record.version
            if record.at != run.last_at:
                run.move_to(record.at)
            if fold := _FOLDS.get(type(event)):
                fold(run, totals, record)
            elif type(event) is events.SessionJoined:
                self.sessions[event.session] = run.run_id
        if record.call and record.channel == "mcp" and (moved := self.runs.get(record.run_id)):
            self.latest[f"{record.actor}\n{moved.kind}\n"] = moved.run_id
            self.latest[f"{record.actor}\n{moved.kind}\n{moved.definition}"] = moved.run_id

    def last_moved(self, actor: str, kind: Kind, definition: str = "") -> str | None:
        """The run that an actor last changed over MCP, of one definition or of any of a kind."""
        return self.latest.get(f"{actor}\n{kind}\n{definition}")

    def _start(self, record: Record, started: events.RunStarted) -> None:
        name, kind, digest = started.definition, started.kind, started.digest
        self.runs[record.run_id] = RunSummary(
            record.run_id, kind, name, digest, started.mode, started.task,
            record.actor, record.at, record.at,
        )  # fmt: skip
        totals = self.totals.get(name) or Totals(name, kind, digest)
        totals.add_run(kind, digest, record.at)
        self.totals[name] = totals

    def _mark_damaged(self, run: RunSummary | None, record: Record) -> None:
        if run:
            run.damaged = True
        if self.damage.get(record.run_id) is None:
            self.damage[record.run_id] = (
                f"Run {record.run_id} is damaged at or before version {record.version}, "
                "so figures may be incomplete. `waypost audit` shows more."
            )


def _opened(run: RunSummary, totals: Totals, record: Recorded[events.ActionOpened]) -> None:
    opened = record.event
    run.hold(opened.step)
    totals.step(opened.step).add_arrival(opened.missing)


def _closed(run: RunSummary, totals: Totals, record: Recorded[events.ActionClosed]) -> None:
    closed, name = record.event, record.event.step
    ms, left_open = closed.duration_ms, False
    if record.channel == "import":
        # Another tool's times may span a night, and rows that had no time all share one.
        if ms is None and run.closed_at and run.last_at > run.closed_at:
            ms = (run.last_at - run.closed_at) / MILLISECOND
        run.closed_at, left_open = run.last_at, ms is not None and ms > _LEFT_OPEN_MS
    if name == run.step:
        if ms is None:
            ms, left_open = run.held_ms(), run.left_open
        run.hold(None)
    elif run.waiting_since:
        run.stop_waiting()
    step = totals.step(name)
    step.add_close(closed, ms, left_open)
    run.last_ms = None if left_open or ms is None else max(ms, 0.0)
    run.worked_ms += run.last_ms or 0.0
    step.add_round(count(run.took, name))
    if closed.result == "failed":
        step.setbacks += count(run.failing, name) == 1
    elif run.failing and name in run.failing:
        step.add_fix(run.failing.pop(name))
    totals.add_path(run.last_step, name)
    run.last_step = name
    for tally in totals.tallies(run.digest, run.last_at):
        tally.done += 1


def _skipped(run: RunSummary, totals: Totals, record: Recorded[events.StepSkipped]) -> None:
    skipped = record.event
    step = totals.step(skipped.step)
    step.add_skip(skipped)
    if skipped.step == run.step:
        run.hold(None)
    else:
        step.add_arrival(skipped.missing)
    run.skipped += 1
    for tally in totals.tallies(run.digest, run.last_at):
        tally.skipped += 1


def _judged(run: RunSummary, totals: Totals, record: Recorded[events.Verdict]) -> None:
    verdict = record.event
    followed = type(verdict) is events.RecommendationFollowed
    run.eligible += 1
    run.followed += followed
    about = verdict.taken if followed else verdict.recommended[0] if verdict.recommended else END
    totals.add_verdict(verdict, followed, None if about == END else about)
    for tally in totals.tallies(run.digest, run.last_at):
        tally.eligible += 1
        tally.followed += followed


def _ended(run: RunSummary, totals: Totals, record: Record) -> None:
    """Count a run under its outcome, first taking back whatever it was counted under."""
    if run.finished:
        _count_ending(run, totals, -1)
    match record.event:
        case events.RunFinished(outcome):
            run.stopped_at = run.step or run.last_step
            run.finished, run.outcome = True, outcome
            run.hold(None)
        case events.OutcomeSet(outcome):
            run.outcome = outcome
        case events.RunReopened():
            run.finished, run.outcome, run.closed_at = False, None, None
    if run.finished:
        _count_ending(run, totals, 1)


def _count_ending(run: RunSummary, totals: Totals, by: int) -> None:
    outcome = run.outcome or "unknown"
    count(totals.outcomes, outcome, by)
    if version := totals.versions.get(run.digest):
        count(version.outcomes, outcome, by)
    if run.last_step is not None:
        count(totals.last_steps, run.last_step, by)
    if run.outcome == "abandoned" and run.stopped_at:
        totals.step(run.stopped_at).abandoned += by
    if run.outcome:
        for name, times in run.took.items():
            step = totals.step(name)
            count(step.outcomes, outcome, by)
            if times >= LOOPING:
                count(step.looping_outcomes, outcome, by)


def _asked(run: RunSummary, totals: Totals, record: Recorded[events.ApprovalRequested]) -> None:
    run.step, run.waiting_since, run.waiting_for = record.event.step, run.last_at, "approval"
    run.handed_in_ms = run.held_ms()
    totals.step(run.step).capped += record.event.why == "cap"


def _answered(
    run: RunSummary,
    totals: Totals,
    record: Recorded[events.ApprovalGranted | events.ApprovalRejected],
) -> None:
    step = totals.step(record.event.step)
    step.approvals.add(run.stop_waiting())
    step.rejected += type(record.event) is events.ApprovalRejected


def _paused(run: RunSummary, totals: Totals, record: Recorded[events.RunPaused]) -> None:
    run.waiting_since, run.waiting_for = run.waiting_since or run.last_at, record.event.reason


def _resumed(run: RunSummary, totals: Totals, record: Record) -> None:
    run.stop_waiting()


def _refused(run: RunSummary, totals: Totals, record: Recorded[events.DepartureRefused]) -> None:
    totals.refused += 1
    if record.event.paid:
        totals.add_refused_turn(record.event.paid)


def _erased(run: RunSummary, totals: Totals, record: Record) -> None:
    run.erased = True


# A table, not a `match`: this runs for every event, and a lookup costs less than trying each case.
_FOLDS: dict[type[events.Event], Callable[[RunSummary, Totals, Any], None]] = {
    events.ActionOpened: _opened,
    events.ActionClosed: _closed,
    events.StepSkipped: _skipped,
    events.RecommendationFollowed: _judged,
    events.RecommendationIgnored: _judged,
    events.RunFinished: _ended,
    events.OutcomeSet: _ended,
    events.RunReopened: _ended,
    events.ApprovalRequested: _asked,
    events.ApprovalGranted: _answered,
    events.ApprovalRejected: _answered,
    events.RunPaused: _paused,
    events.RunResumed: _resumed,
    events.DepartureRefused: _refused,
    events.RunErased: _erased,
}
