"""Finding commits and reading what they hold, for a check that trusts no checkout."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from waypost.adapters.outbound.git import stored_files
from waypost.adapters.outbound.git.program import shown
from waypost.adapters.outbound.git.repository import Repository, opened
from waypost.adapters.outbound.git.working_tree import committed_tree
from waypost.domain.core.errors import InvalidInput, NotFound

_USUAL_BRANCHES = ("main", "master", "trunk")
_DEEPEN = (
    "This clone is shallow. Run `git fetch --unshallow`, or in GitHub Actions give "
    "actions/checkout `fetch-depth: 0`."
)


class GitRevisions:
    def __init__(self, store: str | None = None) -> None:
        """`store` is as for `GitTrees`."""
        self._store = store

    def resolve(self, folder: str, name: str) -> str:
        with opened(folder) as repository:
            return _resolve(repository, name)

    def default_branch(self, folder: str) -> str:
        with opened(folder) as repository:
            git = repository.git
            remotes = git.line("remote").split()
            remote = f"refs/remotes/{remotes[0] if len(remotes) == 1 else 'origin'}"
            names = [*_USUAL_BRANCHES, *filter(None, [git.find("config", "init.defaultBranch")])]
            names = list(dict.fromkeys(names))
            candidates = [
                git.find("symbolic-ref", "-q", f"{remote}/HEAD"),
                *(f"{space}/{name}" for space in (remote, "refs/heads") for name in names),
            ]
            for ref in candidates:
                if ref and git.find("rev-parse", "-q", "--verify", ref):
                    return ref
            raise NotFound(
                "No default branch",
                f"The repository has no {remote}/HEAD, and no branch named {' or '.join(names)}. "
                f"Fetch the default branch, or name the base with --base.{_advice(repository)}",
            )

    def merge_base(self, folder: str, one: str, other: str) -> str:
        with opened(folder) as repository:
            commits = [_resolve(repository, name) for name in (one, other)]
            base = repository.git.find("merge-base", *commits)
            if base and not _may_hide_a_later_base(repository, commits, base):
                return base
            advice = _advice(repository) or " They share no history, so name the base with --base."
            raise NotFound("No merge base", f"Git cannot tell where {one} left {other}.{advice}")

    def tree(self, folder: str, revision: str) -> str:
        with opened(folder) as repository:
            return committed_tree(repository, repository.require_tree(revision), self._store)

    def files(self, folder: str, revision: str, under: str = ".") -> dict[str, str]:
        with opened(folder) as repository:
            paths = [stored_files.from_root(repository, under)]
            found = stored_files.listed(repository, repository.require_tree(revision), paths)
        return {
            Path(os.path.relpath(repository.root / path, repository.folder)).as_posix(): file.blob
            for path, file in found.items()
        }

    def read(self, folder: str, revision: str, path: str) -> bytes | None:
        with self.export(folder, revision, [path]) as copy:
            file = Path(os.path.normpath(Path(copy, path)))
            return file.read_bytes() if file.is_file() else None

    @contextmanager
    def export(self, folder: str, revision: str, paths: Iterable[str] = (".",)) -> Iterator[str]:
        with TemporaryDirectory(prefix="waypost-") as temporary:
            root = Path(temporary).resolve()
            with opened(folder) as repository:
                wanted = [stored_files.from_root(repository, path) for path in paths]
                (root / repository.prefix).mkdir(parents=True, exist_ok=True)
                stored_files.export(repository, repository.require_tree(revision), wanted, root)
            yield str(root / repository.prefix)


def _resolve(repository: Repository, name: str) -> str:
    """Resolve a name to a commit in two steps, since a suffix would become part of `:/text`."""
    git, found = repository.git, None
    if name and not name.startswith(("-", "^")) and "\0" not in name:
        found = git.find("rev-parse", "-q", "--verify", name)
    if found and (commit := git.find("rev-parse", "-q", "--verify", f"{found}^{{commit}}")):
        _require_one_meaning(repository, re.split(r"[~^@:]", name)[0])
        return commit
    raise NotFound(
        "No such commit",
        f"The repository at {shown(repository.root)} has no commit {name!r}.{_advice(repository)}",
    )


def _require_one_meaning(repository: Repository, name: str) -> None:
    """Git prefers a tag to a branch, so a tag named `origin/main` would replace the base."""
    refs = (f"refs/{space}/{name}" for space in ("tags", "heads", "remotes"))
    found = {
        ref: commit
        for ref in refs
        if name and (commit := repository.git.find("rev-parse", "-q", "--verify", f"{ref}^{{}}"))
    }
    if len(set(found.values())) > 1:
        message = f"{name!r} could mean any of {', '.join(found)}. Give the name in full."
        raise InvalidInput("Ambiguous name", message)


def _may_hide_a_later_base(repository: Repository, commits: list[str], base: str) -> bool:
    """Whether a shallow clone's history is cut off anywhere since the base."""
    return (
        base not in commits
        and _is_shallow(repository)
        and bool(repository.git.run("rev-list", "--max-parents=0", *commits, f"^{base}", "--"))
    )


def _is_shallow(repository: Repository) -> bool:
    return repository.git.line("rev-parse", "--is-shallow-repository") == "true"


def _advice(repository: Repository) -> str:
    return f" {_DEEPEN}" if _is_shallow(repository) else ""
