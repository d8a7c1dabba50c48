"""Folding the events that say where a run's work is done."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from waypost.domain.core.events import Event
from waypost.domain.workflow import events
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Isolated
from waypost.domain.workflow.state import Workflow


def abandon(run: Workflow, outer: Iterable[Instance], sparing: str = "") -> Workflow:
    """Drop the worktrees of work that starts again. Only a failed step's retry keeps its
    worktree."""
    if not run.worktrees:
        return run
    outer = list(outer)
    kept = {
        key: each
        for key, each in run.worktrees.items()
        if key == sparing or not any(map(each.instance.is_within, outer))
    }
    return replace(run, worktrees=kept)


def _moved(run: Workflow, event: events.RunMoved) -> Workflow:
    return replace(
        run,
        folder=event.folder,
        code=event.code if event.branch or not run.folder else run.code,
        branch=event.branch,
        moved=True,
        setting=replace(run.setting, run_dir=event.run_dir),
        worktrees={},
    )


def _opened(run: Workflow, event: events.WorktreeOpened) -> Workflow:
    isolated = Isolated(
        run.definition.instance(event.step, event.instance), event.name, event.folder
    )
    return replace(run, worktrees=run.worktrees | {event.instance: isolated})


FOLDS: dict[type[Event], Callable[[Workflow, Any], Workflow]] = {
    events.BranchChosen: lambda run, e: replace(run, branch=e.branch, start_commit=e.commit),
    events.DriverJoined: lambda run, _: replace(run, driven=True),
    events.DriverLeft: lambda run, event: replace(run, left=run.left | {event.driver}),
    events.RunMoved: _moved,
    events.WorktreeOpened: _opened,
}
