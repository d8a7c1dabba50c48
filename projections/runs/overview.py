"""The listing of runs and the totals of each definition, folded together in one pass."""

from collections.abc import Iterable

from waypost.domain.core import events
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Kind
from waypost.projections.runs import timers, waits
from waypost.projections.runs.open_runs import OpenGroup, regroup, tag_of
from waypost.projections.runs.summary import RunSummary, listed_task
from waypost.projections.runs.visits import VISIT_FOLDS, Visit, Visits
from waypost.projections.statistics import edits, endings, moves
from waypost.projections.statistics.counting import COUNTS, VISIT_COUNTS
from waypost.projections.statistics.eras import Eras
from waypost.projections.statistics.totals import Totals
from waypost.projections.statistics.trials import Trial, key_of
from waypost.projections.tables import Tables, in_memory

_ASKING = frozenset([events.ApprovalRequested, events.RunPaused])
_TIMED = frozenset([events.TimerSet, events.TimerEnded, events.RunFinished])
_OUTSIDE_RUNS = frozenset(
    [
        *(events.RunStarted, events.Unreadable, events.DefinitionPinned),
        *(events.ExperimentStarted, events.ExperimentStopped),
    ]
)
"""Events that do not advance a run that is already listed."""
_ENDINGS = frozenset(
    [
        *(events.RunFinished, events.OutcomeSet, events.RunReopened),
        *(events.OutcomeCheckStarted, events.OutcomeCheckFinished),
    ]
)
_IN_OTHER_TABLES = _TIMED | _ENDINGS | {events.SessionJoined}

_Touched = dict[str, tuple[RunSummary, Totals]]
"""The runs seen in a batch, by id, each with the totals that it is counted in."""


class Overview:
    VERSION = 11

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
        """The instance that was last handed to each of a run's coding agents."""
        self.timers = table("timers", timers.RunTimers, timers.tag_of)
        self.waits = table("waits", waits.Wait, waits.tag_of)
        self.wait_counts = table("wait_counts", int)
        self.edits = table("edits", edits.Edits)
        self.damage = table("damage", str)

    def fold(self, records: Iterable[Record]) -> list[Visit]:
        """Fold events, and return the visits that they ended."""
        ended: list[Visit] = []
        touched: _Touched = {}
        for record in records:
            kind = type(record.event)
            if record.request_id:
                self.requests[record.request_id] = record.run_id
            if kind in _OUTSIDE_RUNS:
                self._fold_outside(record, touched)
                continue
            if not (found := touched.get(record.run_id) or self._touch(record, touched)):
                continue
            run, totals = found
            if record.version != run.version + 1:
                self._mark_damaged(run, record)
            run.version = record.version
            if kind is events.RequestAcknowledged:
                continue
            visits = run.visits
            if record.at != visits.last_at:
                if record.at < visits.last_at:  # its group must still learn of the later time
                    self._settle([found])
                visits.move_to(record.at)
            if kind is events.RunFinished:
                run.stopped_at = run.step or run.last_step
            if kind in VISIT_FOLDS:
                for visit in VISIT_FOLDS[kind](visits, record) or ():
                    ended.append(visit)
                    if kind in VISIT_COUNTS:
                        VISIT_COUNTS[kind](run, totals, visit, record.event)
                if run.waits or kind in _ASKING:
                    waits.apply(self.waits, self.wait_counts, run, record)
            if kind in COUNTS:
                COUNTS[kind](run, totals, record.event)
            elif kind in _IN_OTHER_TABLES:
                self._fold_in_other_tables(run, totals, record)
            if record.channel == "mcp" and record.call:
                self._note_move(run, record.actor)
        self._settle(touched.values())
        return ended

    def last_moved(self, actor: str, kind: Kind, definition: str = "") -> str | None:
        """The run that an actor last changed over MCP, of one definition or of any of a kind."""
        return self.latest.get(f"{actor}\n{kind}\n{definition}")

    def holding(self, run_id: str, session: str, subagent: str) -> str | None:
        return self.holdings.get(f"{run_id}\n{session}\n{subagent}")

    def _touch(self, record: Record, touched: _Touched) -> tuple[RunSummary, Totals] | None:
        run = self.runs.get(record.run_id)
        eras = run and self.totals.get(run.definition)
        if not run or not eras:
            self._mark_damaged(run, record)
            return None
        found = touched[record.run_id] = run, eras.part(run.era)
        return found

    def _settle(self, touched: Iterable[tuple[RunSummary, Totals]]) -> None:
        """Update the counts that depend only on a run's latest state, once for each batch."""
        for run, totals in touched:
            moves.count_standing(run, totals)
            if not run.finished:
                regroup(self.open_groups, run, 0)

    def _fold_outside(self, record: Record, touched: _Touched) -> None:
        event = record.event
        if type(event) is events.RunStarted:
            self._start(record, event, touched)
        elif type(event) is events.Unreadable:
            self._mark_damaged(self.runs.get(record.run_id), record)
        elif type(event) is events.ExperimentStarted:
            self._trial(event.definition, event.number).started_at = record.at
        elif type(event) is events.ExperimentStopped:
            trial = self._trial(event.definition, event.number)
            trial.stopped_at, trial.adopted = record.at, event.adopted

    def _fold_in_other_tables(self, run: RunSummary, totals: Totals, record: Record) -> None:
        event = record.event
        if type(event) in _ENDINGS:
            self._end(run, totals, record)
        elif type(event) is events.SessionJoined:
            self._join(run, event)
        if type(event) in _TIMED and (run.timed or type(event) is events.TimerSet):
            run.timed = True
            timers.apply(self.timers, record)

    def _note_move(self, run: RunSummary, actor: str) -> None:
        of_any = f"{actor}\n{run.kind}\n"
        self.latest[of_any] = self.latest[of_any + run.definition] = run.run_id

    def _join(self, run: RunSummary, joined: events.SessionJoined) -> None:
        self.sessions[joined.session] = run.run_id
        if joined.instance:
            self.holdings[f"{run.run_id}\n{joined.session}\n{joined.subagent}"] = joined.instance

    def _start(self, record: Record, started: events.RunStarted, touched: _Touched) -> None:
        name, kind, digest = started.definition, started.kind, started.digest
        eras = self.totals[name] = self.totals.get(name) or Eras.of(name, kind, digest)
        draw = started.draw
        is_variant = bool(draw and draw.arm == "variant")
        if eras.ends_with(digest, is_variant) or record.run_id in touched:
            self._settle(touched.values())  # their rows are about to be replaced
            touched.clear()
        run = self.runs[record.run_id] = RunSummary(
            record.run_id, kind, name, digest, started.mode, listed_task(started.task),
            record.actor, record.at, Visits(record.at),
        )  # fmt: skip
        regroup(self.open_groups, run, 1)
        run.draw, run.era = draw, eras.add_run(kind, digest, record.at, is_variant)
        touched[run.run_id] = run, eras.part(run.era)
        if not is_variant:
            edits.apply(self.edits, started, record.at)
        run.began_on = endings.version_of(started.code)
        if draw:
            run.place = self._trial(name, draw.experiment).add_run(draw)
            self.drawn[key_of(name, draw.experiment, run.place)] = run.run_id
        if record.channel == "mcp" and record.call:
            self._note_move(run, record.actor)

    def _trial(self, definition: str, number: int) -> Trial:
        key = key_of(definition, number)
        trial = self.trials[key] = self.trials.get(key) or Trial()
        return trial

    def _end(self, run: RunSummary, totals: Totals, record: Record) -> None:
        if type(record.event) is events.RunReopened and run.outcome:
            run.place = -1
        draw, was_judging = run.draw if run.place >= 0 else None, run.judging
        was_finished = run.finished
        endings.apply(
            run, totals, self._trial(run.definition, draw.experiment) if draw else None, record
        )
        if run.finished != was_finished:
            regroup(self.open_groups, run, was_finished - run.finished)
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
