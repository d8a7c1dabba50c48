"""Starting whatever a run has ready, as far as `--jobs` and `--max-cost` allow."""

from functools import partial
from threading import Event

from msgspec.structs import replace

from waypost.application.driving import read_only
from waypost.application.driving.agent_step import AgentStep
from waypost.application.driving.agents import Agent
from waypost.application.driving.audience import Activity
from waypost.application.driving.drive import Drive
from waypost.application.driving.folders import Folders
from waypost.application.driving.ledger import Ledger
from waypost.application.driving.tasks import Tasks
from waypost.application.runs.update import RunUpdate
from waypost.domain.core.errors import NotFound
from waypost.domain.core.events import ActionOpened, Holder
from waypost.domain.workflow import isolation
from waypost.domain.workflow.commands import Claim, RecordCommand, Release
from waypost.domain.workflow.flow.jobs import command_of, needs_command, with_jobs
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

_OUTCOME = "(outcome)"


class Dispatcher:
    def __init__(self, drive: Drive, ledger: Ledger, folders: Folders, tasks: Tasks) -> None:
        self._drive = drive
        self._ledger = ledger
        self._folders = folders
        self._tasks = tasks

    @property
    def is_over_budget(self) -> bool:
        most = self._drive.terms.max_cost
        return most is not None and (self._ledger.usd or 0) >= most

    def dispatch(self, update: RunUpdate[Workflow]) -> None:
        """Start the work that is ready. Checks and merges go first, as they finish paid-for
        work."""
        run, running = update.run, self._tasks.running
        if any(task.cancel.is_set() for task in running.values()):
            return  # a cancelled task's processes must exit before anything replaces it
        # a task counts as taken until it is collected, even if it only has a fault to report
        taken = {task.activity.instance for task in running.values()}
        finishing = [visit for visit in with_jobs(run) if not needs_command(visit)]
        for visit in finishing + ([] if self.is_over_budget else new_steps(run)):
            has_room = self._tasks.busy < self._drive.terms.jobs or not _counts(visit)
            if has_room and (visit.instance.key or _OUTCOME) not in taken:
                self._start(update, visit)
        self._drive.jobs.stop_clocks(
            self._drive.run_id, run, self._drive.caller, lambda visit: visit.number in running
        )

    def _start(self, update: RunUpdate[Workflow], visit: Visit) -> None:
        run, instance, tasks = update.run, visit.instance, self._tasks
        unit = None if visit.submitted else isolation.lacking_worktree(run, instance)
        if unit and self._folders.can_isolate:
            if unit.key not in tasks.running:
                work = self._folders.isolating(run, unit)
                tasks.start(unit.key, Activity(unit.key, "git", "making its worktree"), work)
        elif unit and not isolation.has_its_turn(run, instance):
            return
        elif visit.merging and self._folders.is_copying:
            return  # items that start together must start from the same files
        elif visit.ready:
            self._claim(visit)
        elif self._drive.jobs.take_on(update.run_id, run, visit, self._drive.caller):
            work = partial(self._do_job, update, visit)
            tasks.start(visit.number, _activity(run, visit), work, _counts(visit))

    def _claim(self, ready: Visit) -> None:
        drive, key = self._drive, ready.instance.key
        agent = self._agent(ready.instance.node.agent)
        if caveat := agent.caveat(drive.terms.permissions):
            drive.audience.warn(caveat)
        holder = Holder(agent.name, driver=drive.shell.runner)
        claimed = drive.execute(Claim(holder, instance=key))
        if any(type(e) is ActionOpened and e.holder == holder for e in claimed.events):
            visit = claimed.run.active[key]
            if (
                isolation.lacking_worktree(claimed.run, visit.instance)
                and self._folders.can_isolate
            ):
                drive.execute(Release((visit.number,), "another driver had begun a new round"))
                return
            step = AgentStep(drive, claimed, visit, agent)
            work = partial(step.carry_out, dict(self._ledger.notes))
            self._tasks.start(visit.number, step.activity, work)

    def _agent(self, name: str) -> Agent:
        """Choose the agent. A resumed run keeps its earlier agent, if that is installed here."""
        agents, name = self._drive.agents, name or self._drive.terms.agent
        try:
            return agents.get(name or self._ledger.agent)
        except NotFound:
            return agents.get(name)

    def _do_job(self, began: RunUpdate[Workflow], visit: Visit, cancel: Event) -> None:
        drive = self._drive
        if needs_command(visit) and visit.instance.node.is_read_only:
            self._run_watched(began, visit, cancel)
        elif result := drive.jobs.result(drive.run_id, began.run, visit, cancel, drive.caller):
            drive.jobs.record(drive.run_id, began.run, visit, result, drive.caller)

    def _run_watched(self, began: RunUpdate[Workflow], visit: Visit, cancel: Event) -> None:
        drive, result = self._drive, None
        watch = read_only.Watch(drive, began, visit.instance)
        if not (why := watch.begin()):
            result = drive.jobs.result(drive.run_id, began.run, visit, cancel, drive.caller)
            why = watch.violation()
        if isinstance(result, RecordCommand):
            result = replace(result, problem=result.problem or why)
        elif why:
            result = RecordCommand(visit.number, drive.shell.runner, None, problem=why)
        if result:
            drive.jobs.record(drive.run_id, began.run, visit, result, drive.caller)
        watch.end()


def new_steps(run: Workflow) -> list[Visit]:
    """Return the visits whose work an agent or a command has yet to do."""
    return [visit for visit in run.visits() if visit.ready or needs_command(visit)]


def _counts(visit: Visit) -> bool:
    """Whether a job counts against `--jobs`. Merges and file checks are too quick to count."""
    verify = visit.instance.step.verify
    return not visit.merging and (not visit.checking or not verify or bool(verify.command))


def _activity(run: Workflow, visit: Visit) -> Activity:
    key, holder = visit.instance.key or _OUTCOME, command_of(run, visit)
    if visit.merging:
        return Activity(key, "git", "merging its work")
    return Activity(key, "check" if visit.checking else "shell", holder.command if holder else "")
