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
    """None for an isolated one."""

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
        """On a new branch, from the id of a commit or else from the project's last."""

    def set_up(self, name: str, prepare: Callable[[], None] | None) -> None:
        """Call `prepare`, unless an earlier call has returned. What it wrote is not work."""

    def commit(self, name: str, message: str) -> CodeVersion:
        """Commit its files, with attestations, unless none has changed. No hook runs."""

    def isolate(self, name: str, source: str, copy: Sequence[str] = ()) -> Worktree:
        """On no branch, from the files of the work folder `source` as they are."""

    def merge(self, name: str) -> list[str]:
        """Bring an isolated one's changes into its source's files, all of them or none.

        Gives the paths in conflict, from the repository's root. With none, it was merged.
        """

    def remove(self, name: str, attic: str | None = None) -> bool:
        """False, with nothing removed, if it holds work that is neither merged nor committed.

        Ignored files that were written since `set_up` are moved into the folder `attic`, and the
        others are deleted. A branch stays. A name that has no worktree gives True.
        """

    def shares_repository(self, folder: str) -> bool:
        """Whether a folder is in the project's own clone, or in any worktree of that."""

    def listing(self) -> list[Worktree]: ...
