"""The listing of runs and the totals of each definition, folded together in one pass."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from waypost.domain.core import events
from waypost.domain.core.record import Record, Recorded
from waypost.domain.core.vocabulary import END, START, Kind, last_of
from waypost.projections.runs import timers, waits
from waypost.projections.runs.open_runs import OpenGroup, regroup, tag_of
from waypost.projections.runs.summary import RunSummary, listed_task
from waypost.projections.runs.visits import Visit, Visits
from waypost.projections.statistics.totals import LOOPING, Totals, count
from waypost.projections.tables import Tables, in_memory

_TIMED = frozenset([events.TimerSet, events.TimerEnded, events.RunFinished])
_ASKING = frozenset([events.ApprovalRequested, events.RunPaused])
_MOVING = _ASKING | _TIMED | {events.ActionOpened, events.RunReopened}

Counted = tuple[Totals, ...]
"""Where a run is counted: under its definition, and under its version if there are several."""


class Overview:
    VERSION = 6

    def __init__(self, table: Tables = in_memory) -> None:
        self.runs = table("runs", RunSummary, tag_of)
        self.open_groups = table("open_groups", OpenGroup, lambda group: group.definition)
        self.totals = table("totals", Totals)
        self.version_totals = table("version_totals", Totals)
        self.waits = table("waits", waits.Wait, waits.tag_of)
        self.wait_counts = table("wait_counts", int)
        self.requests = table("requests", str)
        self.latest = table("latest", str)
        self.sessions = table("sessions", str)
        self.holdings = table("holdings", str)
        """The instance that each of a run's coding agents was last handed."""
        self.timers = table("timers", timers.RunTimers, timers.tag_of)
        self.damage = table("damage", str)

    def apply(self, record: Record) -> Sequence[Visit]:
        """Fold an event, and return the visits that it ended."""
        event = record.event
        ended: Sequence[Visit] = ()
        if record.request_id:
            self.requests[record.request_id] = record.run_id
        if type(event) is events.RunStarted:
            self._start(record, event)
        elif type(event) is not events.DefinitionPinned:
            run = self.runs.get(record.run_id)
            totals = run and self.totals.get(run.definition)
            if not run or not totals or type(event) is events.Unreadable:
                self._mark_damaged(run, record)
                return ended
            if record.version != run.version + 1:
                self._mark_damaged(run, record)
            run.version = record.version
            if type(event) is events.RequestAcknowledged:
                return ended
            counted = (totals,) if len(totals.versions) == 1 else self._counted(totals, run.digest)
            was_finished, was_at = run.finished, run.last_at
            if type(event) is events.RunFinished:
                run.stopped_at = run.step or run.last_step
            for visit in (ended := run.visits.apply(record)):
                _count_visit(run, counted, visit)
            if fold := _FOLDS.get(type(event)):
                fold(run, counted, record)
            elif type(event) is events.SessionJoined:
                self._join(run, event)
            if type(event) in _TIMED and (run.timed or type(event) is events.TimerSet):
                run.timed = True
                timers.apply(self.timers, record)
            if ended or run.waits or type(event) in _MOVING:
                _count_place(run, counted)
                if run.waits or type(event) in _ASKING:
                    waits.apply(self.waits, self.wait_counts, run, record)
            if run.finished != was_finished or (record.at != was_at and not run.finished):
                regroup(self.open_groups, run, was_finished - run.finished)
        if record.call and record.channel == "mcp" and (moved := self.runs.get(record.run_id)):
            self.latest[f"{record.actor}\n{moved.kind}\n"] = moved.run_id
            self.latest[f"{record.actor}\n{moved.kind}\n{moved.definition}"] = moved.run_id
        return ended

    def last_moved(self, actor: str, kind: Kind, definition: str = "") -> str | None:
        """The run that an actor last changed over MCP, of one definition or of any of a kind."""
        return self.latest.get(f"{actor}\n{kind}\n{definition}")

    def holding(self, run_id: str, session: str, subagent: str) -> str | None:
        return self.holdings.get(f"{run_id}\n{session}\n{subagent}")

    def of_version(self, totals: Totals, digest: str) -> Totals:
        """One version's own totals. Until there is a second version, they are the definition's."""
        return self._counted(totals, digest)[-1]

    def _counted(self, totals: Totals, digest: str) -> Counted:
        own = self.version_totals.get(f"{totals.definition}\n{digest}")
        return (totals, own) if own else (totals,)

    def _join(self, run: RunSummary, joined: events.SessionJoined) -> None:
        self.sessions[joined.session] = run.run_id
        if joined.instance:
            self.holdings[f"{run.run_id}\n{joined.session}\n{joined.subagent}"] = joined.instance

    def _start(self, record: Record, started: events.RunStarted) -> None:
        name, kind, digest = started.definition, started.kind, started.digest
        run = self.runs[record.run_id] = RunSummary(
            record.run_id, kind, name, digest, started.mode, listed_task(started.task),
            record.actor, record.at, Visits(record.at),
        )  # fmt: skip
        regroup(self.open_groups, run, 1)
        totals = self.totals.get(name) or Totals(name, kind, digest)
        if digest != totals.digest and len(totals.versions) == 1:
            self.version_totals[f"{name}\n{totals.digest}"] = deepcopy(totals)
        if digest != totals.digest and not self.version_totals.get(f"{name}\n{digest}"):
            self.version_totals[f"{name}\n{digest}"] = Totals(name, kind, digest)
        for each in self._counted(totals, digest):
            each.add_run(kind, digest, record.at)
            each.mode = started.mode
        self.totals[name] = totals

    def _mark_damaged(self, run: RunSummary | None, record: Record) -> None:
        if run:
            run.damaged = True
        if self.damage.get(record.run_id) is None:
            self.damage[record.run_id] = (
                f"Run {record.run_id} is damaged at or before version {record.version}, "
                "so figures may be incomplete. `waypost audit` shows more."
            )


def _count_visit(run: RunSummary, counted: Counted, visit: Visit) -> None:
    event = visit.ended_by.event
    if type(event) is events.ActionClosed:
        _count_done(run, counted, visit, event)
    elif type(event) is events.StepSkipped:
        run.skipped += 1
        for totals in counted:
            step = totals.step(visit.step)
            step.add_skip(event)
            if not visit.handed_out:
                step.add_arrival(event.missing)
            for tally in totals.tallies(run.digest, run.last_at):
                tally.skipped += 1


def _count_done(
    run: RunSummary, counted: Counted, visit: Visit, closed: events.ActionClosed
) -> None:
    name, is_branch = visit.step, closed.after is not None
    before = run.last_step if closed.after is None else last_of(closed.after)
    # A further item of a loop is no further round.
    nth = count(run.took, name) if visit.round > run.took.get(name, 0) else 0
    if strayed := run.strayed_to is not None and (run.strayed_to == name or not is_branch):
        run.strayed_to = None
    if run.led_to:
        _take_one(run.led_to, name)
    run.last_step = name
    run.done += 1
    run.worked_ms += visit.working_ms or 0.0
    for totals in counted:
        step = totals.step(name)
        step.add_close(closed, visit.elapsed_ms, visit.left_open)
        if nth:
            step.add_round(nth)
        if visit.result == "failed":
            step.setbacks += not visit.failures_before
        elif visit.failures_before:
            step.add_fix(visit.failures_before)
        totals.add_path(before, name)
        if strayed:
            totals.add_stray(before or START, name)
        for tally in totals.tallies(run.digest, run.last_at):
            tally.done += 1


def _count_place(run: RunSummary, counted: Counted) -> None:
    was, run.counted_at = run.counted_at, run.place
    for place, by in ((was, -1), (run.counted_at, 1)) if was != run.counted_at else ():
        for totals in counted:
            if place and place[1]:
                totals.step(place[0]).in_hand += by
            elif place:
                totals.step(place[0]).last_done += by


def _take_one(counts: dict[str, int], name: str) -> bool:
    had = counts.pop(name, 0)
    if had > 1:
        counts[name] = had - 1
    return had > 0


def _opened(run: RunSummary, counted: Counted, record: Recorded[events.ActionOpened]) -> None:
    for totals in counted:
        totals.step(record.event.step).add_arrival(record.event.missing)


def _judged(run: RunSummary, counted: Counted, record: Recorded[events.Verdict]) -> None:
    verdict = record.event
    followed = type(verdict) is events.RecommendationFollowed
    run.eligible += 1
    run.followed += followed
    about = verdict.taken if followed else verdict.recommended[0] if verdict.recommended else END
    undoes = not followed and _take_one(run.led_to, about)
    if not followed:
        run.strayed_to = verdict.taken
    elif about != END:
        count(run.led_to, about)
    for totals in counted:
        totals.add_verdict(verdict, followed, None if about == END else about, undoes)
        for tally in totals.tallies(run.digest, run.last_at):
            tally.eligible += 1
            tally.followed += followed


def _ended(run: RunSummary, counted: Counted, record: Record) -> None:
    """Count a run under its outcome, first taking back whatever it was counted under."""
    for totals in counted if run.finished else ():
        _count_ending(run, totals, -1)
    match record.event:
        case events.RunFinished(outcome):
            run.finished, run.outcome = True, outcome
        case events.OutcomeSet(outcome):
            run.outcome = outcome
        case events.RunReopened():
            run.finished, run.outcome = False, None
    for totals in counted if run.finished else ():
        _count_ending(run, totals, 1)


def _count_ending(run: RunSummary, totals: Totals, by: int) -> None:
    outcome = run.outcome or "unknown"
    count(totals.outcomes, outcome, by)
    if version := totals.versions.get(run.digest):
        count(version.outcomes, outcome, by)
    if run.last_step is not None:
        count(totals.last_steps, run.last_step, by)
        if run.strayed_to == END:
            totals.add_stray(run.last_step, END, by)
    if run.outcome == "abandoned" and run.stopped_at:
        totals.step(run.stopped_at).abandoned += by
    if run.outcome:
        for name, times in run.took.items():
            step = totals.step(name)
            count(step.outcomes, outcome, by)
            if times >= LOOPING:
                count(step.looping_outcomes, outcome, by)


def _asked(run: RunSummary, counted: Counted, record: Recorded[events.ApprovalRequested]) -> None:
    for totals in counted:
        totals.step(record.event.step).capped += record.event.why == "cap"


def _answered(
    run: RunSummary,
    counted: Counted,
    record: Recorded[events.ApprovalGranted | events.ApprovalRejected],
) -> None:
    for totals in counted:
        step = totals.step(record.event.step)
        step.approvals.add(run.visits.last_wait_ms)
        step.rejected += type(record.event) is events.ApprovalRejected


def _refused(run: RunSummary, counted: Counted, record: Recorded[events.DepartureRefused]) -> None:
    for totals in counted:
        totals.refused += 1
        if record.event.paid:
            totals.add_refused_turn(record.event.paid)


def _model_failed(run: RunSummary, counted: Counted, record: Recorded[events.ModelFailed]) -> None:
    for totals in counted:
        totals.add_refused_turn(record.event.paid)


def _erased(run: RunSummary, counted: Counted, record: Record) -> None:
    run.erased = True


_FOLDS: dict[type[events.Event], Callable[[RunSummary, Counted, Any], None]] = {
    events.ActionOpened: _opened,
    events.RecommendationFollowed: _judged,
    events.RecommendationIgnored: _judged,
    events.RunFinished: _ended,
    events.OutcomeSet: _ended,
    events.RunReopened: _ended,
    events.ApprovalRequested: _asked,
    events.ApprovalGranted: _answered,
    events.ApprovalRejected: _answered,
    events.DepartureRefused: _refused,
    events.ModelFailed: _model_failed,
    events.RunErased: _erased,
}
