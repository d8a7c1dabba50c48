"""The ports for tying evidence to the code. A `folder` is a project's work folder."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Literal, Protocol

from msgspec import Struct

from waypost.application.ports import Survey
from waypost.domain.code import CodeVersion, Untied
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import WaypostError

ChangeStatus = Literal["added", "modified", "deleted", "renamed"]


class RepositoryError(WaypostError):
    """Git is missing, or cannot do what was asked in this folder."""


class Change(Struct, frozen=True, omit_defaults=True):
    path: str
    """Relative to the repository's root. Non-UTF-8 bytes are escaped, but control characters are
    not."""

    status: ChangeStatus
    added: int | None
    """A count of lines, or None for a binary file or a submodule."""

    removed: int | None
    old_path: str | None = None


class Trees(Protocol):
    """Records and compares trees, without touching the user's index, branch, stash or files.

    All methods but `snapshot` raise `RepositoryError`, and `NotFound` for a missing tree.
    """

    def snapshot(self, folder: str) -> CodeVersion | Untied:
        """Record the current files. Their tree is protected from `git gc` until it is released."""

    def changes(self, folder: str, old_tree: str, new_tree: str) -> list[Change]: ...

    def patch(self, folder: str, old_tree: str, new_tree: str) -> str:
        """A unified diff with no colour. Control characters in the files are still in it."""

    def untracked(self, folder: str, tree: str) -> list[str]:
        """The files that the tree holds and the user's index does not."""

    def unignored_store(self, folder: str) -> str | None:
        """The store's path from the repository's root, if `git add -A` would take it."""

    def kept(self, folder: str) -> set[str]:
        """The trees kept in this repository, by any of its projects and worktrees."""

    def release(self, folder: str, trees: Iterable[str]) -> None:
        """Let `git gc` remove these trees, and the content that only they hold."""


class Revisions(Protocol):
    """Reads committed content, whatever is checked out. Raises `RepositoryError` or `NotFound`.

    A `revision` is the id of a commit or a tree. A path is relative to `folder`, and may use `..`.
    """

    def resolve(self, folder: str, name: str) -> str:
        """The id of the commit that a branch, a tag or any other of git's names stands for."""

    def default_branch(self, folder: str) -> str:
        """A name for `resolve`, such as `refs/remotes/origin/main`."""

    def merge_base(self, folder: str, one: str, other: str) -> str:
        """The merge base of two commits. A shallow clone that cannot be sure of it is refused."""

    def tree(self, folder: str, revision: str) -> str:
        """The tree that a snapshot of a clean checkout of the revision has."""

    def files(self, folder: str, revision: str, under: str = ".") -> dict[str, str]:
        """Each file's path and the id of its content. A submodule's files are not among them."""

    def read(self, folder: str, revision: str, path: str) -> bytes | None:
        """The bytes as git stores them, or None. A link is followed within the revision."""

    def export(
        self, folder: str, revision: str, paths: Iterable[str] = (".",)
    ) -> AbstractContextManager[str]:
        """Copy these paths, as git stores them, into a temporary stand-in for `folder`.

        The targets of symbolic links are copied too. A link that leaves the repository is left out.
        """


class Signatures(Protocol):
    def sign(self, message: bytes, key: str) -> str:
        """Sign a message. `key` is the path of a private key, or a public one that an SSH agent
        holds."""

    def verify(self, message: bytes, signature: str, allowed_signers: bytes) -> str:
        """Return the signer's name from git's allowed-signers list, or raise `Refused`."""


class AttestationFiles(Protocol):
    """The files of `.waypost/attestations/` in a work folder."""

    def read(self, folder: str, name: str) -> bytes | None: ...

    def write(self, folder: str, name: str, content: bytes) -> str:
        """Write a file and return its path."""

    def remove(self, folder: str, name: str) -> None: ...


class CommittedDefinitions(Protocol):
    def survey(self, revision: str, whole: bool) -> Survey:
        """The project's definitions at a revision.

        Unless it is read `whole`, a definition may lack a file from outside its own folder.
        """

    def in_file(self, revision: str, path: str) -> Definition | None:
        """Return the definition in one file of a revision, if it is valid."""
