"""Three-way merges of trees, done in git's object store without touching any file."""

import os
import re
from collections.abc import Iterable

from msgspec import Struct

from waypost.adapters.outbound.git.program import Git, failure, records
from waypost.adapters.outbound.git.repository import Repository
from waypost.adapters.outbound.git.scratch_index import is_file, scratch_index
from waypost.adapters.outbound.git.working_tree import GITLINK, working_tree

ABSENT = b"000000"


class Difference(Struct, frozen=True):
    old_mode: bytes
    new_mode: bytes
    old_id: bytes
    new_id: bytes


def require_merge_tree(repository: Repository) -> None:
    version = repository.git.line("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (2, 38):
        raise failure(f"Isolated steps need git 2.38 or later, and this is {version}.")


def differences(repository: Repository, old: str, new: str) -> dict[bytes, Difference]:
    output = repository.git.run("diff-tree", "-r", "-z", "--ignore-submodules=none", old, new, "--")
    fields = records(output)
    return {
        path: Difference(*line[1:].split()[:4])
        for line, path in zip(fields[::2], fields[1::2], strict=True)
    }


def work_since(worktree: Repository, base: str, store: str | None) -> str:
    """The worktree's tree, keeping the files of `base` that are now ignored but not deleted."""
    work = working_tree(worktree, store).tree
    there = [
        path
        for path, difference in differences(worktree, base, work).items()
        if difference.new_mode == ABSENT and is_file(worktree.root, path)
    ]
    return with_files(worktree, work, there) if there else work


def with_files(repository: Repository, tree: str, paths: Iterable[bytes]) -> str:
    """The tree with these paths as they are on disk, whether ignored or not."""
    found = {path: is_file(repository.root, path) for path in paths}
    with scratch_index(repository) as index:
        index.git.run("read-tree", tree)
        # git takes a file's mode and line endings from its old entry, so that must stay
        index.remove([path for path, is_there in found.items() if not is_there])
        index.read_files([path for path, is_there in found.items() if is_there])
        return index.tree()


def three_way(repository: Repository, base: str, ours: str, theirs: str) -> tuple[str, list[bytes]]:
    """Return the merged tree and its conflicts. A change to a submodule cannot be merged."""
    changed = differences(repository, base, theirs)
    if linked := [path for path, d in changed.items() if GITLINK in (d.old_mode, d.new_mode)]:
        return ours, linked
    if ours in (base, theirs):
        return theirs, []
    parent = repository.stand_in(base, None)
    code, output = Git(repository.root, ("merge.directoryRenames=false",)).attempt(
        "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages",
        repository.stand_in(ours, parent), repository.stand_in(theirs, parent),
    )  # fmt: skip
    if not output:
        raise failure(f"`git merge-tree` gave no result in {repository.root}.")
    tree, *conflicts = records(output)
    # Where a file meets a folder, git reports it under a new name that ends in a commit's id.
    paths = {re.sub(rb"~[0-9a-f]{40,}$", b"", path) for path in conflicts if path}
    return os.fsdecode(tree), sorted(paths or changed) if code else []
