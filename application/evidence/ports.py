"""What tying evidence to the code needs from outside. A `folder` is a project's work folder."""

from collections.abc import Iterable
from typing import Literal, Protocol

from msgspec import Struct

from waypost.domain.code import CodeVersion, Untied
from waypost.domain.core.errors import WaypostError

ChangeStatus = Literal["added", "modified", "deleted", "renamed"]


class RepositoryError(WaypostError):
    """Git is missing, or cannot do what was asked in this folder."""


class Change(Struct, frozen=True, omit_defaults=True):
    path: str
    """From the repository's root. Bytes that are not UTF-8 are escaped; controls are not."""

    status: ChangeStatus
    added: int | None
    """A count of lines, or None for a binary file or a submodule."""

    removed: int | None
    old_path: str | None = None


class Trees(Protocol):
    """None of these touches the user's index, branch, stash or files.

    All but `snapshot` raise `RepositoryError`, and `NotFound` for a tree that is not there.
    """

    def snapshot(self, folder: str) -> CodeVersion | Untied:
        """The files as they are now. Their tree is kept from `git gc` until it is released."""

    def changes(self, folder: str, old_tree: str, new_tree: str) -> list[Change]: ...

    def patch(self, folder: str, old_tree: str, new_tree: str) -> str:
        """A unified diff with no colour. Control characters in the files are still in it."""

    def untracked(self, folder: str, tree: str) -> list[str]:
        """The files that the tree holds and the user's index does not."""

    def kept(self, folder: str) -> set[str]:
        """The trees kept in this repository, by any of its projects and worktrees."""

    def release(self, folder: str, trees: Iterable[str]) -> None:
        """Let `git gc` remove these trees, and the content that only they hold."""
