"""Listing, resuming, replaying and ending runs. It is the same for every kind."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol, get_args

from waypost.application.caller import Caller
from waypost.application.eventstore.aggregate import Aggregate
from waypost.application.runs.replies import (
    Finished,
    Listing,
    Resumption,
    RunLine,
    RunState,
    RunStatus,
    StatusReport,
    ask_outcome,
    line_of,
    state_fields,
    state_of,
)
from waypost.application.runs.update import RunUpdate
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import DamagedRun, InvalidInput, Refused
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Kind, Outcome
from waypost.projections.runs.open_runs import FINISHED_TAGS
from waypost.projections.runs.story import StoryProjection, tell
from waypost.projections.runs.summary import RunSummary

MAX_DETAILED = 5
"""How many open runs a status describes in full. The rest get a line each."""

MAX_LISTED = 100
"""How many it names in all."""

MAX_OTHER_RUNS = 10
"""How many runs of other tokens it names. A team may have thousands open."""


class KindService(Protocol):
    """The use cases of one kind, as the shared ones see them."""

    def resume(self, update: RunUpdate[Any]) -> Resumption: ...

    def finish(self, run_id: str, command: Finish, request_id: str | None) -> RunUpdate[Any]: ...


class RunService:
    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        service: Callable[[Kind], KindService],
        touch: Callable[[str], None],
    ) -> None:
        """`touch` is called when a run is looked at, for example to fire its timers."""
        self._touch = touch
        self._workspace = workspace
        self._caller = caller
        self._service = service
        self._followed: dict[str, tuple[Aggregate, StoryProjection]] = {}
        """Recently queried open runs, cached so that following one for hours reads each event
        once."""

    def listing(self, definition: str | None = None, open_only: bool = False) -> Listing:
        """Runs, the latest touched first."""
        if open_only:
            runs = self._workspace.open_runs(definition).all()
        else:
            runs = list(self._workspace.overview.rows(lambda o: o.runs).values())
        return self._listed([run for run in runs if definition in (None, run.definition)])

    def latest(self, limit: int) -> tuple[Listing, int]:
        """The start of the listing and the number of all runs, without reading every run."""
        overview = self._workspace.overview
        totals = overview.rows(lambda o: o.totals).values()
        count = sum(eras.current.runs + eras.others.runs for eras in totals)
        runs = self._workspace.open_runs().latest(limit := min(limit, count))
        runs += overview.highest(lambda o: o.runs, *FINISHED_TAGS, limit)
        once_each = {run.run_id: run for run in runs}  # one may have finished meanwhile
        return self._listed(list(once_each.values()), limit), count

    def _listed(self, runs: list[RunSummary], limit: int | None = None) -> Listing:
        runs.sort(key=lambda run: (run.last_at, run.run_id), reverse=True)
        now, damage = self._workspace.clock(), self._workspace.overview.rows(lambda o: o.damage)
        return Listing([line_of(run, now) for run in runs[:limit]], list(damage.values()))

    def status(self, run_id: str | None = None) -> StatusReport:
        """Return all that a new conversation needs to continue one run, or the open ones."""
        if run_id:
            run = self._status(self._workspace.runs.resolve(run_id))
            return StatusReport([run], [], "Go on with next_call." if run.next_call else "Done.")
        detailed: list[RunStatus] = []
        others: list[RunLine] = []
        now = self._workspace.clock()
        own, theirs = self._workspace.open_runs().by_actor(self._caller.actor)
        runs, unnamed = own.latest(MAX_LISTED), len(own)
        if not self._caller.own_runs_only:
            runs += theirs.latest(MAX_LISTED - len(runs))
            unnamed, theirs = unnamed + len(theirs), theirs.where(lambda _: False)
        unnamed -= len(runs)
        for summary in runs:
            try:
                if len(detailed) < MAX_DETAILED:
                    detailed.append(self._status(summary.run_id))
                    continue
            except DamagedRun:
                summary.damaged = True
            others.append(line_of(summary, now))
        if not runs:
            whose = " of yours" if theirs else ""
            message = f"No run{whose} is open. Start one when there is work to do."
        else:
            more = " get_status(run_id) describes any of other_runs." if others else ""
            message = f"Go on with a run by making its next_call.{more}"
        if unnamed > 0:
            message += f" Older open runs, which `waypost runs --open` lists: {unnamed:,}."
        if theirs:
            message += (
                f" Open runs of other callers: {len(theirs):,}, the latest in other_runs. "
                "Leave them alone unless the person asks."
            )
        others += [line_of(run, now) for run in theirs.latest(MAX_OTHER_RUNS)]
        return StatusReport(detailed, others, message)

    def replay(self, run_id: str, to: int | None = None, at: datetime | None = None) -> RunState:
        """A run as it stood at a version or a time, from the log alone."""
        run_id = self._workspace.runs.resolve(run_id)
        if to is not None and to < 1:
            raise InvalidInput("No such version", "Versions start at 1.")
        aggregate, records = self._workspace.runs.history(run_id, to)
        if to is not None and to > len(records):
            raise InvalidInput("No such version", f"Run {run_id} ends at version {len(records)}.")
        if at is not None:
            by_then = next((n for n, record in enumerate(records) if record.at > at), None)
            if by_then is not None:
                aggregate, records = self._workspace.runs.history(run_id, by_then)
        story = tell(records)
        if story is None:
            raise InvalidInput("No such version", f"Run {run_id} had not started by then.")
        now = self._workspace.clock() if to is None and at is None else story.summary.last_at
        return state_of(story, aggregate.state, at or now)

    def finish(
        self,
        run_id: str,
        outcome: Outcome,
        reason: str = "",
        request_id: str | None = None,
        by: Literal["agent", "person"] | None = None,
    ) -> Finished:
        """End a run. By default `by` is a person on the command line, and otherwise the agent."""
        if outcome not in get_args(Outcome):
            raise InvalidInput(
                "Unknown outcome", f"'{outcome}' is none of {', '.join(get_args(Outcome))}."
            )
        runs = self._workspace.runs
        run_id = runs.resolve(run_id)
        service = self._service(runs.definition_of(run_id).kind)
        by = by or ("person" if self._caller.channel == "cli" else "agent")
        run = service.finish(run_id, Finish(outcome, reason, by), request_id).run
        message = "The outcome is recorded."
        if run.outcome is None:
            message = "Waypost is judging the outcome."
        elif run.outcome != outcome:
            judge = "a person" if run.outcome_by == "person" else "the playbook's own check"
            message = f"The outcome is {run.outcome}, as {judge} has decided."
        return Finished(run_id, run.outcome, f"{message} Nothing more to call.")

    def finish_idle(self, idle: timedelta, outcome: Outcome, reason: str = "") -> list[Finished]:
        """End every idle run that can be ended, and only then raise for any that cannot."""
        since = self._workspace.clock() - idle
        finished: list[Finished] = []
        left: list[str] = []
        for run in self._workspace.open_runs().all():
            try:
                if run.last_at <= since and not run.damaged:
                    finished.append(self.finish(run.run_id, outcome, reason))
            except (DamagedRun, Refused) as refusal:
                left.append(f"{run.run_id}: {refusal.message}")
        if left:
            counts = f"Idle runs ended: {len(finished):,}. Left open: {len(left):,}."
            raise Refused("Runs left open", "\n".join([counts, *left]), runs=finished)
        return finished

    def _status(self, run_id: str) -> RunStatus:
        self._touch(run_id)
        # Taken out while in use, so that two threads never fold into one story.
        followed = self._followed.pop(run_id, None)
        runs = self._workspace.runs
        aggregate, projection = followed or (runs.at(run_id, 1), StoryProjection())
        after, last_hash = (aggregate.version, aggregate.hash) if followed else (0, "")
        for record in runs.events(run_id, after, last_hash):
            if record.version > aggregate.version:
                aggregate.apply(record)
            projection.apply(record)
        story = projection.story()
        assert story is not None
        state = state_fields(story, aggregate.state, self._workspace.clock())
        update = RunUpdate(run_id, aggregate.state, (), aggregate.version)
        if not update.run.finished:
            going_on = self._service(story.summary.kind).resume(update)
            if len(self._followed) >= 2 * MAX_DETAILED:
                self._followed.clear()
            self._followed[run_id] = aggregate, projection
        else:
            going_on = Resumption(
                None if update.run.outcome or story.summary.judging else ask_outcome(run_id)
            )
        return RunStatus(
            **state, prompt=going_on.prompt, details=going_on.details, next_call=going_on.next_call
        )
