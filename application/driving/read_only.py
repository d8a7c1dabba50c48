"""Detecting that a `read_only` step changed files. It is skipped if a writing step overlapped."""

from hashlib import sha256

import msgspec
from msgspec import Struct

from waypost.application.driving.drive import Drive
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows import leases
from waypost.application.workspace import Workspace
from waypost.domain.code import CodeVersion, Untied
from waypost.domain.core.events import ActionClosed, ActionOpened, CommandStarted
from waypost.domain.workflow.events import MergeFinished
from waypost.domain.workflow.flow.jobs import with_jobs
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 10


class _Baseline(Struct, frozen=True):
    """The run's version and the files when an attempt began."""

    version: int
    code: CodeVersion


class Watch:
    """Watches one attempt at a step. For a step that may write, it does nothing.

    The baseline is kept in the run's folder until the attempt has been judged, so the next driver
    can judge an attempt whose own driver was killed.
    """

    def __init__(self, drive: Drive, began: RunUpdate[Workflow], instance: Instance) -> None:
        self._drive = drive
        self._began = began
        self._instance = instance
        self._trees = drive.workspace.work_folders.trees
        self._run_dir = drive.jobs.run_dir(drive.run_id, began.run)
        self._name = f"read-only-{sha256(instance.key.encode()).hexdigest()[:16]}.json"
        self._before: CodeVersion | None = None

    def begin(self) -> str:
        """Take the baseline. Return why the step fails already, if a killed attempt wrote."""
        drive, began = self._drive, self._began
        if not self._instance.node.is_read_only:
            return ""
        now = self._trees.snapshot(drive.jobs.site(drive.run_id, began.run, self._instance).folder)
        if isinstance(now, Untied):
            drive.audience.warn(f"No step's `read_only` can be checked. {now.reason}")
            return ""
        self._before = now
        if (left := self._left_by_a_kill()) and left.code.folder == now.folder:
            state = drive.workspace.runs.at(drive.run_id, left.version).state
            then = RunUpdate(drive.run_id, state, (), left.version)
            if why := self._judge(
                then, left.code, now, "since an attempt that was cut short began"
            ):
                return why
        baseline = msgspec.json.encode(_Baseline(began.version, now))
        drive.shell.keep(self._run_dir, self._name, baseline)
        return ""

    def violation(self) -> str:
        """Return why the step fails, or an empty string."""
        after = self._before and self._trees.snapshot(self._before.folder)
        if not (self._before and isinstance(after, CodeVersion)):
            return ""
        return self._judge(self._began, self._before, after, "while it ran")

    def end(self) -> None:
        """Forget the baseline, once the verdict is in the log."""
        if self._before:
            self._drive.shell.keep(self._run_dir, self._name, None)

    def _left_by_a_kill(self) -> _Baseline | None:
        drive, key = self._drive, self._instance.key
        try:
            left = msgspec.json.decode(drive.shell.kept(self._run_dir, self._name), type=_Baseline)
        except msgspec.DecodeError:
            return None
        later = (record.event for record in drive.workspace.runs.events(drive.run_id, left.version))
        has_closed = any(type(e) is ActionClosed and (e.instance or e.step) == key for e in later)
        return None if has_closed else left

    def _judge(
        self, began: RunUpdate[Workflow], before: CodeVersion, after: CodeVersion, when: str
    ) -> str:
        workspace = self._drive.workspace
        if after.tree == before.tree or _was_overlapped(workspace, began, self._instance):
            return ""
        changes = self._trees.changes(before.folder, before.tree, after.tree)
        paths = ", ".join(change.path for change in changes[:MAX_NAMED])
        more = f" and {len(changes) - MAX_NAMED:,} more" * (len(changes) > MAX_NAMED)
        return (
            f"The step is read_only, but files changed {when}: {paths}{more}. "
            "They were left as they are."
        )


def _was_overlapped(workspace: Workspace, began: RunUpdate[Workflow], own: Instance) -> bool:
    then, folder = began.run, began.run.worktree_of(own)
    now: Workflow = workspace.runs.current(began.run_id).run

    def writes_here(other: Instance) -> bool:
        elsewhere = folder not in (then.worktree_of(other), now.worktree_of(other))
        is_isolated = now.worktree_of(other) not in ("", folder)
        return not (other.node.is_read_only or elsewhere or is_isolated)

    at_work = leases.held(then)
    at_work += [visit for visit in with_jobs(then) if visit.runner]
    if any(visit.merging or writes_here(visit.instance) for visit in at_work):
        return True
    for record in workspace.runs.events(began.run_id, began.version):
        match event := record.event:
            case MergeFinished() if not folder:
                return True
            case ActionOpened() | CommandStarted():
                other = now.definition.instance(event.step, event.instance)
                starts = isinstance(event, CommandStarted) or other.step.action is None
                if starts and (writes_here(other) or _merges(now, other)):
                    return True
    return False


def _merges(run: Workflow, instance: Instance) -> bool:
    visit = run.active.get(instance.key)
    return bool(visit and visit.merging)
