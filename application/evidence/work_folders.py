"""Where a run's work is done, and which version of the code is there."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from waypost.application.caller import Caller
from waypost.application.driving.worktrees import Worktrees
from waypost.application.evidence.ports import RepositoryError, Trees
from waypost.domain.code import Code, CodeVersion, Untied, tree_of
from waypost.domain.core.errors import Refused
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
        """Return the folder for a run's commands.

        If an open run's folder is missing, the project stands in only if the work has moved there.
        """
        if is_here(run):
            return run.folder
        if self._is_other_work(run):
            raise Refused("Work folder is gone", self._how_to_restore(run))
        return self.project

    def code(self, run: Run, caller: Caller, worktree: str = "") -> Code | None:
        """The run's code as it is now, or that of an isolated step's `worktree`."""
        if worktree:
            return self.trees.snapshot(worktree)
        if not run.folder:
            return run.code
        if is_here(run) or run.folder == self.project:
            return self.trees.snapshot(run.folder)
        if not caller.is_remote and self._knows(run) and not self._is_other_work(run):
            return self.trees.snapshot(self.project)
        return Untied(f"The work folder {run.folder} cannot be seen from here.")

    def _knows(self, run: Run) -> bool:
        """Whether this project has the run's tree, or exactly the files that a person was asked
        about."""
        if run.asked_on and tree_of(self.trees.snapshot(self.project)) == tree_of(run.asked_on):
            return True
        with suppress(RepositoryError):
            return tree_of(run.asked_on or run.code) in self.trees.kept(self.project)
        return False

    def _is_other_work(self, run: Run) -> bool:
        """Whether the project is a different checkout from the one that an open run was using.

        All worktrees share their trees, so only the branch or the files can tell them apart.
        """
        seen = [code for code in (run.asked_on, run.code) if isinstance(code, CodeVersion)]
        if run.finished or not seen or run.folder == self.project:
            return False
        here = self.trees.snapshot(self.project)
        if isinstance(here, Untied):
            return True
        has_its_branch = here.branch and any(code.branch == here.branch for code in seen)
        return not (has_its_branch or here.tree == tree_of(run.asked_on))

    def _how_to_restore(self, run: Run) -> str:
        last = run.asked_on or run.code
        branch = last.branch if isinstance(last, CodeVersion) else None
        switch = f", or check its branch {branch} out there" if branch else ""
        return (
            f"The run's work folder {run.folder} is gone, and {self.project} holds other work, so "
            f"nothing was run. Put the folder back{switch}, and then try again."
        )


def is_here(run: Run) -> bool:
    """Whether the run has a work folder, and that exists on this machine."""
    return bool(run.folder) and Path(run.folder).is_dir()
