"""Executing a call's command, and the checks, commands, timers and waits that it triggers."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from threading import Event
from time import monotonic
from typing import NamedTuple

from waypost.application.caller import Caller
from waypost.application.runs.update import Decide, RunUpdate
from waypost.application.workflows import leases, timers
from waypost.application.workflows.jobs import Jobs
from waypost.application.workflows.ports import Shell
from waypost.application.workflows.waiting import unkept
from waypost.application.workspace import Workspace
from waypost.domain import registry
from waypost.domain.core import events
from waypost.domain.core.errors import Refused, WaypostError
from waypost.domain.core.run import Command, Finish
from waypost.domain.workflow.commands import AskAgain
from waypost.domain.workflow.events import CheckStarted
from waypost.domain.workflow.flow.jobs import has_job, with_jobs
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

PATIENCE_SECONDS = 20.0
"""How long a call waits for a check or a command. Some clients give up after 60 seconds."""

MAX_WAIT_SECONDS = 50
POLL_SECONDS = 0.1


class FollowUp(NamedTuple):
    """The command that would get a caller further, once something has changed."""

    command: Command
    own: Visit | None = None
    """The caller's own step, if that is what it is waiting for."""
    repeat_while: Callable[[Workflow], object] | None = None
    """If `command` repeats the call's own command, the condition under which that is still
    valid."""


Goal = Callable[[Workflow], FollowUp | None]
"""Returns the next follow-up, or None once the caller has what it asked for."""


class Call(NamedTuple):
    caller: Caller
    request_id: str | None = None
    wait_seconds: float = 0
    cancelled: Event | None = None


def next_step(repeating: Command | None = None) -> Goal:
    """The goal of getting the lead agent a step. Without a ticket, `repeating` closes its own."""

    def goal(run: Workflow) -> FollowUp | None:
        own = run.held
        if (run.finished and not run.outcome_check) or (own and not own.held_up):
            return None
        if own and repeating:
            return FollowUp(repeating, own, lambda later: later.numbered(own.number))
        return FollowUp(AskAgain(run.lead), own)

    return goal


class Scheduler:
    """Executes workflow commands. A project has one, shared by all of its callers."""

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
        """Wait and follow up until the goal is met or the time is up.

        The returned update has the events of all of the call's own commands.
        """
        run_id, began, commands = update.run_id, monotonic(), 0
        while follow_up := goal(update.run):
            patience = self.patience(update.run, follow_up.own)
            jobs = self.jobs.attend(run_id, call.caller) if patience else []
            left = began + max(call.wait_seconds, patience) - monotonic()
            freed = leases.free_from_drivers(
                self._workspace, run_id, update.run, self.shell.is_dead, call.caller
            )
            if left <= 0 and not freed:
                break
            if jobs:
                for job in wait(jobs, min(left, POLL_SECONDS), FIRST_COMPLETED).done:
                    job.result()
            elif self._runs.current(run_id).version == update.version:
                (call.cancelled or Event()).wait(min(left, POLL_SECONDS))
            if call.cancelled and call.cancelled.is_set():
                break
            timers.fire(self._workspace, run_id, call.caller)
            name = "checked" if follow_up.repeat_while and not commands else f"then{commands}"
            request_id = call.request_id and f"{call.request_id[:190]}/{name}"
            later = self._runs.execute(
                run_id, follow_up.command, call.caller, request_id, self._decider(follow_up), False
            )
            commands += bool(later.events)
            update = RunUpdate(run_id, later.run, [*update.events, *later.events], later.version)
        if commands:
            self.attend(update, call.caller)
        return update

    def finish(self, run_id: str, command: Finish, call: Call) -> RunUpdate[Workflow]:
        """End a run. A success waits for the kept checks that are due."""
        update = self.execute(run_id, command, call)
        passed = update.run.closed & ~update.run.failed

        def none_failed(run: Workflow) -> bool:
            return not passed & ~(run.closed & ~run.failed)

        def goal(run: Workflow) -> FollowUp | None:
            if run.outcome_check:
                return FollowUp(AskAgain(run.lead))
            is_over = run.outcome or not none_failed(run)
            return None if is_over else FollowUp(command, None, none_failed)

        update = self.pursue(update, goal, call)
        run = update.run
        if not run.finished or (
            run.failed_by_rule and run.outcome != command.outcome and not run.outcome_by
        ):
            barred = any(map(self.jobs.lacks_permission, with_jobs(run)))
            raise Refused("Kept check", unkept(run, barred), run_id=run_id)
        return update

    def touch(self, run_id: str, caller: Caller) -> None:
        """Fire a run's timers, and start whatever they make ready."""
        if timers.fire(self._workspace, run_id, caller):
            self.jobs.attend(run_id, caller)

    def tick(self, caller: Caller) -> list[WaypostError]:
        """Fire due timers and start jobs in every run that needs it, including outcome commands.

        An error in one run does not hold up the others.
        """
        faults = []
        due = {*timers.runs_due(self._workspace), *self.jobs.runs_under_way()}
        if self.shell.allows_commands:
            due.update(self._workspace.overview.rows(lambda overview: overview.unjudged))
        for run_id in due:
            try:
                timers.fire(self._workspace, run_id, caller)
                self.jobs.attend(run_id, caller)
            except WaypostError as fault:
                faults.append(fault)
        return faults

    def attend(self, update: RunUpdate[Workflow], caller: Caller) -> None:
        """Start the jobs that an update calls for, and cancel those that it made needless."""
        if self.jobs.is_under_way(update.run_id) or with_jobs(update.run):
            self.jobs.attend(update.run_id, caller)

    def patience(self, run: Workflow, own: Visit | None = None) -> float:
        """How long a call always waits: for its own step's job or, if it has no step, for any
        job."""
        visits = [own] if own and not own.deferred else with_jobs(run)
        busy = any(has_job(visit) and not self.jobs.lacks_permission(visit) for visit in visits)
        return self._patience if busy else 0

    def _decide(self, run: Workflow, command: Command) -> Sequence[events.Event]:
        decided = registry.decide(run, command)
        if CheckStarted in map(type, decided):
            self.shell.require_folder(self._workspace.work_folders.of(run))
        return decided

    def _decider(self, follow_up: FollowUp) -> Decide:
        applies = follow_up.repeat_while

        def unless_moved_on(run: Workflow, command: Command) -> Sequence[events.Event]:
            return self._decide(run, command) if not applies or applies(run) else []

        return unless_moved_on
