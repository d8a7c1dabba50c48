"""The listing of runs and the totals of each definition, folded together in one pass."""

from collections.abc import Callable, Sequence
from typing import Any

from waypost.domain.core import events
from waypost.domain.core.record import Record, Recorded
from waypost.domain.core.vocabulary import END, Kind
from waypost.projections.runs import timers, waits
from waypost.projections.runs.open_runs import OpenGroup, regroup, tag_of
from waypost.projections.runs.summary import RunSummary, listed_task
from waypost.projections.runs.visits import Visit, Visits
from waypost.projections.statistics import edits, endings, habits, moves
from waypost.projections.statistics.eras import Eras
from waypost.projections.statistics.totals import Totals, count
from waypost.projections.statistics.trials import Trial, key_of
from waypost.projections.tables import Tables, in_memory

_ASKING = frozenset([events.ApprovalRequested, events.RunPaused])
_MOVING = _ASKING | {events.ActionOpened, events.TimerSet, events.RunFinished, events.RunReopened}
_TIMED = frozenset([events.TimerSet, events.TimerEnded, events.RunFinished])
_OF_NO_RUN = frozenset(
    [events.DefinitionPinned, events.ExperimentStarted, events.ExperimentStopped]
)
_ENDINGS = frozenset(
    [
        *(events.RunFinished, events.OutcomeSet, events.RunReopened),
        *(events.OutcomeCheckStarted, events.OutcomeCheckFinished),
    ]
)


class Overview:
    VERSION = 10

    def __init__(self, table: Tables = in_memory) -> None:
        self.runs = table("runs", RunSummary, tag_of)
        self.open_groups = table("open_groups", OpenGroup, lambda group: group.definition)
        self.totals = table("totals", Eras)
        self.trials = table("trials", Trial)
        self.drawn = table("drawn", str)
        """The run at each place of an experiment."""
        self.unjudged = table("unjudged", str)
        self.requests = table("requests", str)
        self.latest = table("latest", str)
        self.sessions = table("sessions", str)
        self.holdings = table("holdings", str)
        """The instance that each of a run's coding agents was last handed."""
        self.timers = table("timers", timers.RunTimers, timers.tag_of)
        self.waits = table("waits", waits.Wait, waits.tag_of)
        self.wait_counts = table("wait_counts", int)
        self.edits = table("edits", edits.Edits)
        self.damage = table("damage", str)

    def apply(self, record: Record) -> Sequence[Visit]:
        """Fold an event, and return the visits that it ended."""
        event = record.event
        ended: Sequence[Visit] = ()
        if record.request_id:
            self.requests[record.request_id] = record.run_id
        if type(event) is events.RunStarted:
            self._start(record, event)
        elif type(event) in _OF_NO_RUN:
            self._experiment(record)
        else:
            run = self.runs.get(record.run_id)
            eras = run and self.totals.get(run.definition)
            if not run or not eras or type(event) is events.Unreadable:
                self._mark_damaged(run, record)
                return ended
            if record.version != run.version + 1:
                self._mark_damaged(run, record)
            run.version = record.version
            if type(event) is events.RequestAcknowledged:
                return ended
            totals, was_finished, was_at = eras.part(run.era), run.finished, run.last_at
            if type(event) is events.RunFinished:
                run.stopped_at = run.step or run.last_step
            for visit in (ended := run.visits.apply(record)):
                _count_visit(run, totals, visit)
            if fold := _FOLDS.get(type(event)):
                fold(run, totals, record)
            elif type(event) in _ENDINGS:
                self._end(run, totals, record)
            elif type(event) is events.SessionJoined:
                self._join(run, event)
            if type(event) in _TIMED and (run.timed or type(event) is events.TimerSet):
                run.timed = True
                timers.apply(self.timers, record)
            if ended or run.waits or type(event) in _MOVING:
                moves.count_standing(run, totals)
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
        eras = self.totals[name] = self.totals.get(name) or Eras.of(name, kind, digest)
        draw = run.draw = started.draw
        is_variant = bool(draw and draw.arm == "variant")
        run.era = eras.add_run(kind, digest, record.at, is_variant)
        if not is_variant:
            edits.apply(self.edits, started, record.at)
        run.began_on = endings.version_of(started.code)
        if draw:
            run.place = self._trial(name, draw.experiment).add_run(draw)
            self.drawn[key_of(name, draw.experiment, run.place)] = run.run_id

    def _trial(self, definition: str, number: int) -> Trial:
        key = key_of(definition, number)
        trial = self.trials[key] = self.trials.get(key) or Trial()
        return trial

    def _experiment(self, record: Record) -> None:
        match record.event:
            case events.ExperimentStarted(definition, number):
                self._trial(definition, number).started_at = record.at
            case events.ExperimentStopped(definition, number, adopted):
                trial = self._trial(definition, number)
                trial.stopped_at, trial.adopted = record.at, adopted

    def _end(self, run: RunSummary, totals: Totals, record: Record) -> None:
        if type(record.event) is events.RunReopened and run.outcome:
            run.place = -1
        draw, was_judging = run.draw if run.place >= 0 else None, run.judging
        endings.apply(
            run, totals, self._trial(run.definition, draw.experiment) if draw else None, record
        )
        run.judging = type(record.event) is events.OutcomeCheckStarted
        if run.judging:
            self.unjudged[run.run_id] = run.run_id
        elif was_judging:
            del self.unjudged[run.run_id]

    def _mark_damaged(self, run: RunSummary | None, record: Record) -> None:
        if run:
            run.damaged = True
        if self.damage.get(record.run_id) is None:
            self.damage[record.run_id] = (
                f"Run {record.run_id} is damaged at or before version {record.version}, "
                "so figures may be incomplete. `waypost audit` shows more."
            )


def _count_visit(run: RunSummary, totals: Totals, visit: Visit) -> None:
    event = visit.ended_by.event
    if type(event) is events.ActionClosed:
        _count_done(run, totals, visit, event)
    elif type(event) is events.StepSkipped:
        step = totals.step(visit.step)
        step.add_skip(event)
        if not visit.handed_out:
            step.add_arrival(event.missing)
        run.skipped += 1
        for tally in totals.tallies(run.digest, run.last_at):
            tally.skipped += 1


def _count_done(run: RunSummary, totals: Totals, visit: Visit, closed: events.ActionClosed) -> None:
    name = visit.step
    step = totals.step(name)
    step.add_close(closed, visit.elapsed_ms, visit.left_open)
    if visit.round > run.took.get(name, 0):  # a further item of a loop is no further round
        step.add_round(count(run.took, name))
    if visit.result == "failed":
        step.setbacks += not visit.failures_before
    elif visit.failures_before:
        step.add_fix(visit.failures_before)
    moves.count_path(run, totals, closed)
    run.last_step = name
    run.done += 1
    run.redone += visit.round > 1
    if run.work or closed.does:
        run.work = run.work or habits.Work(spent=habits.spent_on(run.cost, run.done - 1))
        habits.apply(run.work, totals.habits, closed)
    if closed.cost:
        run.cost = closed.cost + run.cost
    run.worked_ms += visit.working_ms or 0.0
    for tally in totals.tallies(run.digest, run.last_at):
        tally.done += 1


def _opened(run: RunSummary, totals: Totals, record: Recorded[events.ActionOpened]) -> None:
    totals.step(record.event.step).add_arrival(record.event.missing)


def _judged(run: RunSummary, totals: Totals, record: Recorded[events.Verdict]) -> None:
    verdict = record.event
    followed = type(verdict) is events.RecommendationFollowed
    run.eligible += 1
    run.followed += followed
    about = verdict.taken if followed else verdict.recommended[0] if verdict.recommended else END
    moves.count_verdict(run, totals, verdict, None if about == END else about)
    for tally in totals.tallies(run.digest, run.last_at):
        tally.eligible += 1
        tally.followed += followed


def _asked(run: RunSummary, totals: Totals, record: Recorded[events.ApprovalRequested]) -> None:
    totals.step(record.event.step).capped += record.event.why == "cap"


def _answered(
    run: RunSummary,
    totals: Totals,
    record: Recorded[events.ApprovalGranted | events.ApprovalRejected],
) -> None:
    step = totals.step(record.event.step)
    step.approvals.add(run.visits.last_wait_ms)
    step.rejected += type(record.event) is events.ApprovalRejected


def _refused(run: RunSummary, totals: Totals, record: Recorded[events.DepartureRefused]) -> None:
    totals.refused += 1
    if record.event.paid:
        _paid(run, totals, record.event.paid)


def _model_failed(run: RunSummary, totals: Totals, record: Recorded[events.ModelFailed]) -> None:
    _paid(run, totals, record.event.paid)


def _paid(run: RunSummary, totals: Totals, paid: events.Paid) -> None:
    totals.add_refused_turn(paid)
    if paid.cost and not run.finished:
        run.cost = paid.cost + run.cost


def _erased(run: RunSummary, totals: Totals, record: Record) -> None:
    run.erased = True


_FOLDS: dict[type[events.Event], Callable[[RunSummary, Totals, Any], None]] = {
    events.ActionOpened: _opened,
    events.RecommendationFollowed: _judged,
    events.RecommendationIgnored: _judged,
    events.ApprovalRequested: _asked,
    events.ApprovalGranted: _answered,
    events.ApprovalRejected: _answered,
    events.DepartureRefused: _refused,
    events.ModelFailed: _model_failed,
    events.RunErased: _erased,
}
