"""Taking, comparing and keeping the trees that evidence is tied to."""

import os
from collections import deque
from collections.abc import Iterable, Iterator

from waypost.adapters.outbound.git import keeping, patches
from waypost.adapters.outbound.git.own_files import store_in
from waypost.adapters.outbound.git.program import records, shown
from waypost.adapters.outbound.git.repository import may_be_in_repository, opened, require_visible
from waypost.adapters.outbound.git.unchanged import Taken, Unchanged
from waypost.adapters.outbound.git.working_tree import GITLINK, working_tree
from waypost.application.evidence.ports import Change, ChangeStatus, RepositoryError
from waypost.domain.code import CodeVersion, Untied

_STATUS: dict[bytes, ChangeStatus] = {b"A": "added", b"D": "deleted", b"R": "renamed"}


class GitTrees:
    def __init__(self, store: str | None = None) -> None:
        """`store` is the setting of that name. Its files are left out wherever they are."""
        self._store = store
        self._unchanged = Unchanged(store)

    def snapshot(self, folder: str) -> CodeVersion | Untied:
        if not may_be_in_repository(folder):
            return Untied(f"The folder {shown(folder)} is not in a git repository.")
        try:
            return self._unchanged.or_else(folder, self._take)
        except RepositoryError as error:
            return Untied(error.message)

    def changes(self, folder: str, old_tree: str, new_tree: str) -> list[Change]:
        with opened(folder) as repository:
            trees = map(repository.require_tree, (old_tree, new_tree))
            output = repository.git.run(
                "diff-tree", "-r", "-z", "--raw", "--numstat", "--find-renames",
                "--ignore-submodules=none", *trees, "--",
            )  # fmt: skip
        return list(_changes(records(output)))

    def patch(self, folder: str, old_tree: str, new_tree: str) -> str:
        with opened(folder) as repository:
            old, new = map(repository.require_tree, (old_tree, new_tree))
            return shown(patches.patch(repository, old, new))

    def untracked(self, folder: str, tree: str) -> list[str]:
        with opened(folder) as repository:
            only_in_tree = repository.git.run(
                "diff-index", "--cached", "-z", "--name-only", "--diff-filter=D",
                "--ignore-submodules=none", repository.require_tree(tree), "--",
            )  # fmt: skip
        return [shown(path) for path in records(only_in_tree)]

    def unignored_store(self, folder: str) -> str | None:
        with opened(folder) as repository:
            if not (store := store_in(repository, self._store)):
                return None
            listed = repository.git.run(
                "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--",
                f":(top,literal){os.fsdecode(store)}",
            )  # fmt: skip
        return shown(store) if listed else None

    def kept(self, folder: str) -> set[str]:
        with opened(folder) as repository:
            return set(keeping.refs(repository, keeping.TREES).values())

    def release(self, folder: str, trees: Iterable[str]) -> None:
        unwanted, self._unchanged = set(trees), Unchanged(self._store)
        with opened(folder) as repository:
            keeping.release_nested(working_tree(repository, self._store).nested, unwanted)
            keeping.release(repository, keeping.TREES, unwanted)

    def _take(self, folder: str) -> Taken:
        with opened(folder) as repository:
            require_visible(repository)
            branch, commit = repository.branch(), repository.head()
            files = working_tree(repository, self._store)
            keeping.keep(repository, keeping.TREES, files.tree, files.tree)
            keeping.keep_nested(files.nested, files.tree)
            code = CodeVersion(files.tree, commit, branch, str(repository.folder))
            return Taken(code, repository, files.shows_in_status)


def _changes(output: list[bytes]) -> Iterator[Change]:
    """Parse a diff, in which git lists every file's status, then their counts in the same order."""
    fields, listed = deque(output), []
    while fields and fields[0].startswith(b":"):
        *modes, _, _, letter = fields.popleft()[1:].split()
        old_path = shown(fields.popleft()) if letter.startswith(b"R") else None
        listed.append((shown(fields.popleft()), old_path, letter, GITLINK in modes))
    for path, old_path, letter, is_submodule in listed:
        added, removed, _ = fields.popleft().split(b"\t", 2)
        if old_path:  # both of its paths follow
            del fields[0], fields[0]
        has_lines = added != b"-" and not is_submodule
        yield Change(
            path,
            _STATUS.get(letter[:1], "modified"),
            int(added) if has_lines else None,
            int(removed) if has_lines else None,
            old_path,
        )
