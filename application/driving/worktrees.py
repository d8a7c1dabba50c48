"""The port through which the driver gives work a folder of its own."""

from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec import Struct

from waypost.domain.code import CodeVersion


class Worktree(Struct, frozen=True):
    name: str
    folder: str
    """The project's folder within it, where the work is done."""

    source: str
    """The work folder that it was made from."""

    branch: str | None
    """None for the worktree of an isolated step."""

    not_found: tuple[str, ...] = ()
    """The entries of `copy` that matched no file."""


class Worktrees(Protocol):
    """A project's worktrees, by name. Every call may be repeated, after a kill too.

    `copy` lists ignored files and folders to bring along, as paths or wildcards from the project.
    All raise `RepositoryError`, and `NotFound` for a name that has no worktree.
    """

    def create(
        self, name: str, branch: str, copy: Sequence[str] = (), commit: str = ""
    ) -> Worktree:
        """Create a worktree on a new branch, from `commit` or else the project's last commit."""

    def set_up(self, name: str, prepare: Callable[[], None] | None) -> None:
        """Call `prepare`, unless an earlier call completed. The files it writes do not count as
        work."""

    def commit(self, name: str, message: str) -> CodeVersion:
        """Commit the worktree's files and attestations, if any changed. No git hook runs."""

    def isolate(self, name: str, source: str, copy: Sequence[str] = ()) -> Worktree:
        """Create a worktree on no branch, from the current files of the work folder `source`."""

    def merge(self, name: str) -> list[str]:
        """Merge an isolated worktree's changes into its source's files, all or nothing.

        Returns the conflicting paths, relative to the repository's root. An empty list means
        success.
        """

    def remove(self, name: str, attic: str | None = None) -> bool:
        """Remove a worktree. Return False, and keep it, if it has unmerged and uncommitted work.

        Ignored files that were written since `set_up` are moved into the folder `attic`, and the
        others are deleted. The branch is kept. Returns True if there is no such worktree.
        """

    def shares_repository(self, folder: str) -> bool:
        """Whether a folder is in the project's own clone, or in any worktree of that."""

    def listing(self) -> list[Worktree]: ...
