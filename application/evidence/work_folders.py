"""Where a run's work is done, and which version of the code is there."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from waypost.application.caller import Caller
from waypost.application.driving.worktrees import Worktrees
from waypost.application.evidence.ports import RepositoryError, Trees
from waypost.domain.code import Code, Untied, tree_of
from waypost.domain.core.run import Run

_REMOTE = Untied("The run began on a shared server, which cannot see the agent's files.")


class WorkFolders:
    def __init__(self, project: str, trees: Trees, worktrees: Callable[[], Worktrees]) -> None:
        self.project = project
        self.trees = trees
        self._worktrees = worktrees

    @cached_property
    def worktrees(self) -> Worktrees:
        return self._worktrees()

    def at_start(self, caller: Caller, folder: str | None = None) -> tuple[str, Code]:
        """A new run's work folder, which is by default the project's, and its code."""
        if caller.is_remote:
            return "", _REMOTE
        return folder or self.project, self.trees.snapshot(folder or self.project)

    def of(self, run: Run) -> str:
        """Return the folder for a run's commands. It is the project if the run's folder is not
        here."""
        return run.folder if run.folder and Path(run.folder).is_dir() else self.project

    def code(self, run: Run, caller: Caller, worktree: str = "") -> Code | None:
        """The run's code as it is now, or that of an isolated step's `worktree`."""
        if worktree:
            return self.trees.snapshot(worktree)
        if not run.folder:
            return run.code
        folder = self.of(run)
        if folder == run.folder or (not caller.is_remote and self._has_moved_here(run)):
            return self.trees.snapshot(folder)
        return Untied(f"The work folder {run.folder} cannot be seen from here.")

    def _has_moved_here(self, run: Run) -> bool:
        """Whether this project has the run's tree, or exactly the files that a person was asked
        about."""
        if run.asked_on and tree_of(self.trees.snapshot(self.project)) == tree_of(run.asked_on):
            return True
        with suppress(RepositoryError):
            return tree_of(run.asked_on or run.code) in self.trees.kept(self.project)
        return False
