"""Releasing the trees that waypost protects from `git gc`."""

from datetime import timedelta

from msgspec import Struct

from waypost.application.workspace import Workspace
from waypost.domain.code import tree_of


class Released(Struct, frozen=True):
    released: int
    kept: int


def release_trees(workspace: Workspace, older_than: timedelta) -> Released:
    """Release every tree but those that an open or a recent run names."""
    folders, since = workspace.work_folders, workspace.clock() - older_than
    # read first, so that a tree recorded meanwhile is not released
    held = folders.trees.kept(folders.project)
    runs = workspace.overview.rows(lambda overview: overview.runs).values()
    recent = {run.run_id for run in runs if run.last_at > since or not run.finished}
    named = (getattr(r.event, "code", None) for r in workspace.records() if r.run_id in recent)
    unwanted = held - set(map(tree_of, named))
    folders.trees.release(folders.project, unwanted)
    return Released(len(unwanted), len(held) - len(unwanted))
