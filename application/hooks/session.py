"""A coding agent's session, as its hooks report it: which run it is on, and what it does there."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from waypost.application.caller import Caller
from waypost.application.eventstore import run_ids
from waypost.application.eventstore.ports import Conflict
from waypost.application.hooks import everyday
from waypost.application.hooks.appending import append
from waypost.application.workspace import Workspace
from waypost.domain.core import observations
from waypost.domain.core.events import Event
from waypost.domain.core.observations import Join, ToolUse
from waypost.domain.core.run import Command
from waypost.domain.core.vocabulary import Mode
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.summary import RunSummary

WORKED_BY_AGENTS = ("bot", "playbook", "catalog")
"""Waypost itself does the steps of the other kinds, so an agent's tool calls are not about them."""


class AgentSession:
    def __init__(self, workspace: Workspace, caller: Caller, session: str) -> None:
        self._workspace = workspace
        self._caller = caller
        self._session = session

    def join(
        self, run_id: str, only_looked: bool = False, instance: str = "", subagent: str = ""
    ) -> None:
        """Attach this session to a run. Only looking at a run never detaches it from another.

        `instance` is the step that it was handed, which is recorded if steps overlap.
        """
        run_id = run_ids.complete(self._workspace.log, run_id)
        command = Join(self._session, instance, instance and subagent)

        def joining(overview: Overview) -> tuple[RunSummary, list[Event]] | None:
            run, own = overview.runs.get(run_id), self._own(overview)
            if not (run and _is_open(run)) or (own and only_looked):
                return None
            holds = overview.holding(run_id, self._session, subagent)
            if own and own.run_id == run_id and instance in ("", holds):
                return None
            return run, observations.join(command)

        self._record(joining, command)

    def observe(self, use: ToolUse) -> None:
        """Record a tool against the current step, or else as everyday work."""

        def observing(overview: Overview) -> tuple[RunSummary, list[Event]] | None:
            run = self._own(overview)
            at_work = run.visits.at_work() if run else {}
            if run is None or not at_work:
                return None
            key = overview.holding(run.run_id, self._session, use.subagent)
            if key not in at_work and len(at_work) > 1:
                key = overview.holding(run.run_id, self._session, "")
            elif key not in at_work:
                (key,) = at_work
            if key is None or key not in at_work:
                return None
            return run, observations.during_step(at_work[key].step, key, use)

        if not self._record(observing, use):
            everyday.record(self._workspace, self._caller, self._session, use)

    def observe_driven(self, use: ToolUse, run_id: str, instance: str) -> None:
        """Record a tool call against the step that the driver gave this agent, while that is
        active."""

        def observing(overview: Overview) -> tuple[RunSummary, list[Event]] | None:
            run = overview.runs.get(run_id)
            if run and _is_open(run) and (visit := run.visits.at_work().get(instance)):
                return run, observations.during_step(visit.step, instance, use)
            return None

        self._record(observing, use)

    def briefing(self) -> str | None:
        """The open runs, for a model that has just started or lost its context."""
        from waypost.application.hooks.briefing import brief

        own = self._workspace.overview.read(self._own)
        return brief(own, self._workspace.open_runs(), self._caller.actor, self._workspace.clock())

    def objection_to_stopping(self) -> str | None:
        own = self._workspace.overview.read(self._own)
        if own is None or own.mode is not Mode.ENFORCE or own.waiting_for:
            return None
        from waypost.application.hooks.stopping import objection

        return objection(self._workspace, own)

    def _own(self, overview: Overview) -> RunSummary | None:
        run = overview.runs.get(overview.sessions.get(self._session) or "")
        return run if run and _is_open(run) else None

    def _record(
        self,
        decide: Callable[[Overview], tuple[RunSummary, Sequence[Event]] | None],
        command: Command,
    ) -> bool:
        while decided := self._workspace.overview.read(decide):
            run, events = decided
            with suppress(Conflict):
                append(self._workspace, self._caller, run.run_id, run.version, command, events)
                return True
        return False


def _is_open(run: RunSummary) -> bool:
    return run.kind in WORKED_BY_AGENTS and not run.finished and not run.damaged
