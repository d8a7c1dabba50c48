"""Running checks and `run` commands in the background.

A slow job therefore blocks no call, and survives one that times out. The log records which process
has taken each job, so that servers which share a store do not all run it.
"""

from collections.abc import Callable
from concurrent.futures import Future
from datetime import timedelta
from pathlib import Path
from threading import Event, Lock, Thread
from typing import NamedTuple

from waypost.application.caller import Caller
from waypost.application.evidence.work_folders import is_here
from waypost.application.workflows.leases import WHOLE_RUN, silences
from waypost.application.workflows.ports import Shell, Site
from waypost.application.workspace import Workspace
from waypost.domain.code import Code, Untied, has_changed, tree_of
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.events import LACKS_PERMISSION
from waypost.domain.core.run import Command
from waypost.domain.workflow.commands import (
    RecordCheck,
    RecordCommand,
    RecordMerge,
    Release,
    StartCommand,
)
from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.flow.conditions import Fault
from waypost.domain.workflow.flow.jobs import (
    checks_of,
    command_of,
    has_job,
    needs_command,
    script_of,
    with_jobs,
)
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.isolation import has_its_turn, lacking_worktree, may_merge
from waypost.domain.workflow.progress import Isolated, Visit
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import RunCommand

MAX_AT_ONCE = 32
"""The most jobs that one process runs at once for one run."""

MAX_CONFLICTS = 20
GRACE_SECONDS = 30
"""How long after a job's time limit another process may take it over."""

JUDGE_WITHIN = timedelta(hours=1)
"""How long after a run's end its outcome command may start, if no tree can be compared."""


class Job(NamedTuple):
    done: Future[None]
    cancel: Event


class Jobs:
    def __init__(self, workspace: Workspace, shell: Shell) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._shell = shell
        self._running: dict[str, dict[int, Job]] = {}
        """By run and visit."""
        self._lock = Lock()

    def runs_under_way(self) -> list[str]:
        return list(self._running)

    def is_under_way(self, run_id: str) -> bool:
        return run_id in self._running

    def lacks_permission(self, visit: Visit) -> bool:
        """Whether a `run` step or a kept check waits for a server that may run commands."""
        if self._shell.allows_commands or not has_job(visit) or not _must_run_command(visit):
            return False
        return not visit.runner or self._shell.is_dead(visit.runner)

    def attend(self, run_id: str, caller: Caller) -> list[Future[None]]:
        """Start what a run needs and nobody is doing, and cancel what it no longer needs."""
        with self._lock:
            run: Workflow = self._runs.current(run_id).run
            wanted = {visit.number: visit for visit in with_jobs(run)}
            running = self._running.get(run_id, {})
            for number in running.keys() - wanted.keys():
                running[number].cancel.set()
            for number, visit in () if caller.read_only else wanted.items():
                has_room = number not in running and len(running) < MAX_AT_ONCE
                is_due = has_room and _has_its_turn(run, visit)
                if is_due and self.take_on(run_id, run, visit, caller):
                    running[number] = job = Job(Future(), Event())
                    self._running[run_id] = running
                    work = (run_id, run, visit, job, caller)
                    Thread(target=self._work, args=work, daemon=True).start()
            if run.definition.isolates and not caller.read_only:
                self.stop_clocks(run_id, run, caller, lambda visit: _has_its_turn(run, visit))
            return [job.done for job in running.values()]

    def stop_clocks(
        self, run_id: str, run: Workflow, caller: Caller, is_due: Callable[[Visit], bool]
    ) -> None:
        """Stop the timers of jobs that are not running, since waiting does not count toward
        `timeout`."""
        timed = (v for v in with_jobs(run) if v.instance.key in run.timers) if run.timers else ()
        idle = (v for v in timed if not v.runner or self._shell.is_dead(v.runner))
        if numbers := tuple(visit.number for visit in idle if not is_due(visit)):
            self._runs.execute(run_id, Release(numbers, "it has yet to start"), caller)

    def take_on(self, run_id: str, run: Workflow, visit: Visit, caller: Caller) -> bool:
        """Try to take a job for this process. A plain workflow with one agent needs no claim."""
        if visit.merging and not may_merge(run, visit.instance):
            return False
        is_free = not (visit.merging or command_of(run, visit)) or (
            run.definition.is_plain and not visit.holder
        )
        if not is_free and self.is_being_done(run_id, run, visit):
            return False
        self._workspace.work_folders.of(run)  # a job that cannot be done here is not claimed
        if is_free:
            return True
        if not (self._shell.allows_commands or visit.merging):
            if _must_run_command(visit) and not visit.paused:
                pause = Release((visit.number,), LACKS_PERMISSION, pause=True)
                self._runs.execute(run_id, pause, caller)
            return not _must_run_command(visit)
        start = StartCommand(visit.number, self._shell.runner, replacing=visit.runner)
        return bool(self._runs.execute(run_id, start, caller).events)

    def site(self, run_id: str, run: Workflow, instance: Instance | None = None) -> Site:
        folder = run.worktree_of(instance) or self._workspace.work_folders.of(run)
        return Site(run_id, folder, self.run_dir(run_id, run))

    def run_dir(self, run_id: str, run: Workflow) -> str:
        pinned = run.setting.run_dir if is_here(run) else ""
        return pinned or self._shell.run_dir(run_id)

    def result(
        self, run_id: str, run: Workflow, visit: Visit, cancel: Event, caller: Caller
    ) -> Command | None:
        """Run a job that this process has taken, in this thread. None if it was cancelled."""
        if visit.merging:
            return RecordMerge(visit.number, self._merge(run.worktrees[visit.instance.key]))
        shell, number, site = self._shell, visit.number, self.site(run_id, run, visit.instance)
        code = self._workspace.work_folders.code(run, caller, run.worktree_of(visit.instance))
        if run.finished and (why := self._is_too_late(run_id, run, code)):
            return RecordCheck(number, "unverified", why, code)
        if visit.checking:
            found = self._check(site, run, visit, cancel)
            return RecordCheck(number, *found, code) if found else None
        try:
            script = script_of(run, visit.instance)
        except Fault as fault:
            return RecordCommand(number, shell.runner, None, "", str(fault), code)
        if ran := shell.run(site, script, run.setting.max_output_bytes, cancel):
            return RecordCommand(number, shell.runner, ran.exit_code, ran.stdout, ran.problem, code)
        return None

    def record(
        self, run_id: str, run: Workflow, visit: Visit, result: Command, caller: Caller
    ) -> None:
        update = self._runs.execute(run_id, result, caller)
        if isinstance(result, RecordMerge) and update.events and not result.problem:
            name, attic = run.worktrees[visit.instance.key].name, self.run_dir(run_id, run)
            self._workspace.work_folders.worktrees.remove(name, attic)

    def _merge(self, isolated: Isolated) -> str:
        """Merge an isolated worktree. Return why that failed, or an empty string."""
        if not Path(isolated.folder).is_dir():
            return f"Its worktree {isolated.folder} is gone, so its work could not be merged."
        if not (conflicts := self._workspace.work_folders.worktrees.merge(isolated.name)):
            return ""
        return (
            f"Its changes conflict with others in {', '.join(conflicts[:MAX_CONFLICTS])}, so none "
            f"was merged. They are kept in {isolated.folder}."
        )

    def is_being_done(self, run_id: str, run: Workflow, visit: Visit) -> bool:
        """Whether another process has taken a job on, and may still finish it."""
        runner = visit.runner
        if runner in ("", self._shell.runner, *run.left) or self._shell.is_dead(runner):
            return False
        outcome = run.definition.outcome if run.finished else None
        limit = (outcome or visit.instance.step).timeout or self._workspace.limits.verify_seconds
        silent = silences(self._workspace, run_id)
        silence = silent.get(visit.instance.key) or silent.get(WHOLE_RUN)
        return silence is None or silence.seconds <= limit + GRACE_SECONDS

    def _work(self, run_id: str, run: Workflow, visit: Visit, job: Job, caller: Caller) -> None:
        """Run a job and record its result, then start the next, whether or not a call is
        waiting."""
        try:
            try:
                if result := self.result(run_id, run, visit, job.cancel, caller):
                    self.record(run_id, run, visit, result, caller)
            finally:
                self._forget(run_id, visit.number)
            if result:
                self.attend(run_id, caller)
        except WaypostError as error:
            job.done.set_exception(error)
        finally:
            if not job.done.done():
                job.done.set_result(None)

    def _is_too_late(self, run_id: str, run: Workflow, code: Code | None) -> str:
        """Return why it is too late for the outcome command, which must not judge later work."""
        summary = self._workspace.overview.read(lambda overview: overview.runs.get(run_id))
        ended_at = summary and summary.ended_at
        if has_changed(run.ended_on, code):
            return "The files have changed since the run ended."
        if tree_of(run.ended_on) and isinstance(code, Untied) and not is_here(run):
            return code.reason
        is_old = ended_at and self._workspace.clock() - ended_at > JUDGE_WITHIN
        return "The run ended too long ago." if is_old and not tree_of(code) else ""

    def _check(
        self, site: Site, run: Workflow, visit: Visit, cancel: Event
    ) -> tuple[CheckResult, str] | None:
        try:
            checks = checks_of(run, visit)
        except Fault as fault:  # a parallel step changed a value that it reads
            return "failed", str(fault)
        for check in checks:
            found = self._shell.check(site, check, cancel)
            if not found or found[0] != "passed":
                break
        return found

    def _forget(self, run_id: str, number: int) -> None:
        with self._lock:
            del self._running[run_id][number]
            if not self._running[run_id]:
                del self._running[run_id]


def _has_its_turn(run: Workflow, visit: Visit) -> bool:
    """Whether a job may start. Isolated work with no worktree shares the folder, one at a time."""
    shares = not visit.submitted and lacking_worktree(run, visit.instance)
    return not shares or has_its_turn(run, visit.instance)


def _must_run_command(visit: Visit) -> bool:
    """Whether a job needs its command. A first check can omit it and leave the step unverified."""
    step = visit.instance.step
    if not visit.kept:
        return needs_command(visit)
    return isinstance(step.action, RunCommand) or bool(step.verify and step.verify.command)
