"""Refreshing evidence after a rebase or a late fix, in a linked run that repeats it."""

from itertools import count

from waypost.application.caller import Caller
from waypost.application.evidence.policy import is_behind, last_gate, shortcomings
from waypost.application.evidence.telling import statement_of
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows.scheduler import (
    MAX_WAIT_SECONDS,
    Call,
    FollowUp,
    Scheduler,
)
from waypost.application.workspace import Workspace
from waypost.domain.code import Untied, tree_of
from waypost.domain.core.errors import Refused
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.commands import AskAgain, Select
from waypost.domain.workflow.events import Setting
from waypost.domain.workflow.flow.jobs import with_jobs
from waypost.domain.workflow.process import Refreshed
from waypost.domain.workflow.refresh import refresh_of
from waypost.domain.workflow.state import Workflow


class Refresher:
    def __init__(self, workspace: Workspace, caller: Caller, scheduler: Scheduler) -> None:
        self._runs = workspace.runs
        self._folders = workspace.work_folders
        self._caller = caller
        self._scheduler = scheduler

    def refresh(self, run_id: str) -> RunUpdate[Workflow]:
        """Advance a run's refresh as far as it can go without a person.

        An open refresh is continued, and one that succeeded on exactly these files is reused.
        """
        statement = statement_of(self._runs, self._runs.resolve(run_id))
        first = (statement.predicate.refreshes or statement.predicate.run).id
        ids = (self._runs.id_for("refresh", first, str(n)) for n in count())
        latest = first
        while self._runs.exists(unused := next(ids)):
            latest = unused
        update: RunUpdate[Workflow] = self._runs.current(latest)
        if update.run.finished and not self._is_current(update):
            update = self._start(first, unused)
        while with_jobs(update.run):
            update = self._scheduler.pursue(
                update, _jobs_done, Call(self._caller, None, MAX_WAIT_SECONDS)
            )
        return update

    def _is_current(self, update: RunUpdate[Workflow]) -> bool:
        now = self._folders.code(update.run, self._caller)
        if isinstance(now, Untied):
            raise Refused("Nothing is tied", f"Nothing can be tied to the code. {now.reason}")
        if update.run.outcome != "success":
            return False
        statement = statement_of(self._runs, update.run_id)
        has_all = statement.predicate.refreshes is not None or not is_behind(statement)
        return has_all and statement.tree == tree_of(now)

    def _start(self, first: str, run_id: str) -> RunUpdate[Workflow]:
        run: Workflow = self._runs.current(first).run
        statement = statement_of(self._runs, first)
        if run.outcome != "success":
            why = next(shortcomings(statement, run.definition, needs_approval=False))
            raise Refused("Not a success", f"Only a success can be refreshed. {why}")
        gate = last_gate(statement)
        link = Refreshed(first, (gate and gate.tree) or statement.tree)
        process = refresh_of(run, link, gate.instance if gate else None)
        if not process.steps:
            raise Refused(
                "Nothing to repeat",
                f"Run {first} had no kept check and no gate, so a refresh would prove nothing. "
                "Run the playbook again.",
            )
        setting = Setting(run_id, self._scheduler.shell.run_dir(first))
        update: RunUpdate[Workflow] = self._runs.start(
            process, Select(begin=True, setting=setting), self._caller, mode=Mode.ENFORCE,
            task=run.task, run_id=run_id, folder=self._folders.of(run),
        )  # fmt: skip
        return update


def _jobs_done(run: Workflow) -> FollowUp | None:
    return FollowUp(AskAgain(run.lead)) if with_jobs(run) else None
