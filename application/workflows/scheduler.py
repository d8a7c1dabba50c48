"""Carrying a call's command through what it sets off: checks, commands, timers and waits."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from threading import Event
from time import monotonic
from typing import NamedTuple

from waypost.application.caller import Caller
from waypost.application.runs.update import Decide, RunUpdate
from waypost.application.workflows import timers
from waypost.application.workflows.jobs import Jobs
from waypost.application.workflows.ports import Shell
from waypost.application.workspace import Workspace
from waypost.domain import registry
from waypost.domain.core import events
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.run import Command
from waypost.domain.workflow.commands import AskAgain
from waypost.domain.workflow.events import CheckStarted
from waypost.domain.workflow.flow.jobs import has_job
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

PATIENCE_SECONDS = 20.0
"""How long a call waits for a check or a command. The least patient clients give up after 60."""

MAX_WAIT_SECONDS = 50
POLL_SECONDS = 0.1


class FollowUp(NamedTuple):
    """The command that would get a caller further, once something has changed."""

    command: Command
    own: Visit | None = None
    """The caller's own step, if that is what holds it up."""
    is_repeat: bool = False
    """It is the call's own command again, which must not reach any other visit."""


Goal = Callable[[Workflow], FollowUp | None]
"""Gives None once a caller has what it came for."""


class Call(NamedTuple):
    caller: Caller
    request_id: str | None = None
    wait_seconds: float = 0
    cancelled: Event | None = None


def next_step(repeating: Command | None = None) -> Goal:
    """The lead agent wants a step. A call that has no ticket closes its own by `repeating`."""

    def goal(run: Workflow) -> FollowUp | None:
        own = run.held
        if run.finished or (own and not (own.checking or own.waiting)):
            return None
        return (
            FollowUp(repeating, own, True)
            if own and repeating
            else FollowUp(AskAgain(run.lead), own)
        )

    return goal


class Scheduler:
    """One for a project, shared by all of its callers."""

    def __init__(self, workspace: Workspace, shell: Shell) -> None:
        self.shell = shell
        self.jobs = Jobs(workspace, shell)
        self._workspace = workspace
        self._runs = workspace.runs
        self._patience = PATIENCE_SECONDS

    def execute(self, run_id: str, command: Command, call: Call) -> RunUpdate[Workflow]:
        """Carry out a command after the timers that are due, and start the jobs that follow."""
        fired = timers.fire(self._workspace, run_id, call.caller)
        try:
            update: RunUpdate[Workflow] = self._runs.execute(
                run_id, command, call.caller, call.request_id, self._decide
            )
        except WaypostError:
            if fired:
                self.jobs.attend(run_id, call.caller)
            raise
        if not update.run.definition.is_plain or self.jobs.is_under_way(run_id):
            self.attend(update, call.caller)
        return update

    def pursue(self, update: RunUpdate[Workflow], goal: Goal, call: Call) -> RunUpdate[Workflow]:
        """Wait and follow up until the goal is met or the time is over.

        The update that comes back has the events of all of the call's own commands.
        """
        run_id, began, commands = update.run_id, monotonic(), 0
        while follow_up := goal(update.run):
            patience = self.patience(update.run, follow_up.own)
            jobs = self.jobs.attend(run_id, call.caller) if patience else []
            left = began + max(call.wait_seconds, patience) - monotonic()
            if left <= 0:
                break
            if jobs:
                for job in wait(jobs, min(left, POLL_SECONDS), FIRST_COMPLETED).done:
                    job.result()
            elif self._runs.current(run_id).version == update.version:
                (call.cancelled or Event()).wait(min(left, POLL_SECONDS))
            if call.cancelled and call.cancelled.is_set():
                break
            timers.fire(self._workspace, run_id, call.caller)
            name = "checked" if follow_up.is_repeat else f"then{commands}"
            request_id = call.request_id and f"{call.request_id[:190]}/{name}"
            later = self._runs.execute(
                run_id, follow_up.command, call.caller, request_id, self._decider(follow_up), False
            )
            commands += bool(later.events)
            update = RunUpdate(run_id, later.run, [*update.events, *later.events], later.version)
        if commands:
            self.attend(update, call.caller)
        return update

    def touch(self, run_id: str, caller: Caller) -> None:
        """Fire a run's timers, and start whatever they make ready."""
        if timers.fire(self._workspace, run_id, caller):
            self.jobs.attend(run_id, caller)

    def tick(self, caller: Caller) -> list[WaypostError]:
        """See to every run that has a timer due or a job here. One's fault holds up no other."""
        faults = []
        for run_id in {*timers.runs_due(self._workspace), *self.jobs.runs_under_way()}:
            try:
                timers.fire(self._workspace, run_id, caller)
                self.jobs.attend(run_id, caller)
            except WaypostError as fault:
                faults.append(fault)
        return faults

    def attend(self, update: RunUpdate[Workflow], caller: Caller) -> None:
        """Start the jobs that an update calls for, and cancel those that it made needless."""
        if self.jobs.is_under_way(update.run_id) or any(map(has_job, update.run.active.values())):
            self.jobs.attend(update.run_id, caller)

    def patience(self, run: Workflow, own: Visit | None = None) -> float:
        """How long a call waits in any case: for its own step's job, or with none for any job."""
        visits = [own] if own else run.visits()
        busy = any(has_job(visit) and not self.jobs.lacks_permission(visit) for visit in visits)
        return self._patience if busy else 0

    def _decide(self, run: Workflow, command: Command) -> Sequence[events.Event]:
        decided = registry.decide(run, command)
        if CheckStarted in map(type, decided):
            self.shell.require_project()
        return decided

    def _decider(self, follow_up: FollowUp) -> Decide:
        def unless_moved_on(run: Workflow, command: Command) -> Sequence[events.Event]:
            stays = follow_up.own and run.numbered(follow_up.own.number)
            return self._decide(run, command) if stays else []

        return unless_moved_on if follow_up.is_repeat else self._decide
