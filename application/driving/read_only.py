"""Detecting that a `read_only` step changed files. It is skipped if a writing step overlapped."""

from waypost.application.runs.update import RunUpdate
from waypost.application.workspace import Workspace
from waypost.domain.code import Code, CodeVersion
from waypost.domain.core.events import ActionOpened, CommandStarted
from waypost.domain.workflow.events import MergeFinished
from waypost.domain.workflow.flow.jobs import with_jobs
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 10


def violation(
    workspace: Workspace, began: RunUpdate[Workflow], instance: Instance, before: Code | None
) -> str:
    """Return why the step fails, or an empty string. `began` is the run when the step was taken."""
    if not isinstance(before, CodeVersion):
        return ""
    trees = workspace.work_folders.trees
    after = trees.snapshot(before.folder)
    if not isinstance(after, CodeVersion) or after.tree == before.tree:
        return ""
    if _was_overlapped(workspace, began, instance):
        return ""
    paths = [change.path for change in trees.changes(before.folder, before.tree, after.tree)]
    more = f" and {len(paths) - MAX_NAMED:,} more" * (len(paths) > MAX_NAMED)
    return (
        f"The step is read_only, but files changed while it ran: "
        f"{', '.join(paths[:MAX_NAMED])}{more}. They were left as they are."
    )


def _was_overlapped(workspace: Workspace, began: RunUpdate[Workflow], own: Instance) -> bool:
    then, folder = began.run, began.run.worktree_of(own)
    now: Workflow = workspace.runs.current(began.run_id).run

    def writes_here(other: Instance) -> bool:
        elsewhere = folder not in (then.worktree_of(other), now.worktree_of(other))
        is_isolated = now.worktree_of(other) not in ("", folder)
        return not (other.node.is_read_only or elsewhere or is_isolated)

    at_work = [v for v in then.visits() if v.turn and not v.submitted]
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
