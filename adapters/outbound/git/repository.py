"""The repository that contains a folder: its location, its head and its objects."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from waypost.adapters.outbound.git.program import Git, failure, shown
from waypost.application.evidence.ports import RepositoryError
from waypost.domain.core.errors import NotFound

NOBODY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "waypost"), ("EMAIL", "waypost@invalid"))
}
_NO_TIME = {f"GIT_{role}_DATE": "@0 +0000" for role in ("AUTHOR", "COMMITTER")}
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Repository(Struct, frozen=True):
    root: Path
    git_dir: Path
    """The git directory of this worktree."""

    folder: Path
    """The folder that was asked about, which is the root or inside it."""

    @property
    def git(self) -> Git:
        return Git(self.root)

    @property
    def prefix(self) -> str:
        """The folder's path from the root: empty, or ending in a slash."""
        return "".join(f"{part}/" for part in self.folder.relative_to(self.root).parts)

    def head(self) -> str | None:
        """None before the first commit."""
        commit = self.git.find("rev-parse", "-q", "--verify", "HEAD^{commit}")
        if commit is None and (lost := self.git.find("rev-parse", "-q", "--verify", "HEAD")):
            raise failure(
                f"The repository at {shown(self.root)} is damaged: its head, {lost}, cannot be "
                "read. `git fsck` shows more."
            )
        return commit

    def branch(self) -> str | None:
        """None on a detached head."""
        name = self.git.find("symbolic-ref", "-q", "HEAD")
        return name and shown(name.removeprefix("refs/heads/"))

    def require_tree(self, tree: str) -> str:
        """Check that a tree exists. Its id comes from a log or a file, so it cannot be trusted."""
        if _OBJECT_ID.fullmatch(tree) and self.git.find(
            "rev-parse", "-q", "--verify", f"{tree}^{{tree}}"
        ):
            return tree
        raise NotFound(
            "No such tree",
            f"The repository at {shown(self.root)} has no tree {tree[:64]!r}. "
            "It was taken in another clone, or has been released.",
        )

    def stand_in(self, tree: str, parent: str | None) -> str:
        """Make a commit on no branch, for where git needs one. Equal arguments give an equal id."""
        git = Git(self.root, ("i18n.commitEncoding=UTF-8",), NOBODY | _NO_TIME)
        parents = ["-p", parent] if parent else []
        return git.line("commit-tree", "--no-gpg-sign", *parents, "-m", "Uncommitted work", tree)


def may_be_in_repository(folder: str) -> bool:
    """A test that costs a few microseconds, where asking git costs milliseconds."""
    is_gone = not os.access(folder, os.F_OK)  # let git report a missing folder
    return is_gone or any(os.access(path, os.F_OK) for path in _git_folders_around(folder))


@lru_cache
def _git_folders_around(folder: str) -> list[str]:
    real = Path(os.path.realpath(folder))
    return [str(place / ".git") for place in (real, *real.parents)]


def locate(folder: str | Path) -> Repository:
    git = Git(Path(os.path.realpath(folder)))
    try:
        root = Path(git.line("rev-parse", "--show-toplevel"))
    except RepositoryError as error:
        if "not a git repository (or any" not in error.message:
            raise
        root = None
    # Git skips a repository that it cannot read, and may find one further up.
    for place in (git.folder, *git.folder.parents):
        if place == root:
            return Repository(place, Path(git.line("rev-parse", "--absolute-git-dir")), git.folder)
        if any(os.path.lexists(place / ".git" / part) for part in ("HEAD", "objects", "refs")):
            raise failure(f"Git cannot read the repository at {shown(place)}. It may be damaged.")
    raise failure(f"The folder {shown(git.folder)} is not in a git repository.")


def require_visible(repository: Repository) -> None:
    """Refuse a folder that its repository ignores, as the tree would never change with its code."""
    folder, root = shown(repository.folder), shown(repository.root)
    if folder != str(repository.folder):
        raise failure(f"The name of the folder {folder} is not UTF-8, so it cannot be recorded.")
    inside = f"./{repository.prefix.removesuffix('/')}"
    if (
        repository.prefix
        and repository.git.find("check-ignore", "--no-index", inside)
        and not repository.git.run("ls-files", "--", f":(literal){repository.prefix}")
    ):
        raise failure(f"The folder {folder} is ignored by the git repository at {root}.")


@contextmanager
def opened(folder: str | Path) -> Iterator[Repository]:
    """Locate the repository. Inside the block, an `OSError` is reported as a git error is."""
    try:
        yield locate(folder)
    except OSError as error:
        raise failure(f"The repository of {shown(folder)} cannot be used: {error}.") from error
