"""Whether removing a worktree would lose work."""

import os

from waypost.adapters.outbound.git.merging import differences, work_since
from waypost.adapters.outbound.git.program import records
from waypost.adapters.outbound.git.repository import Repository
from waypost.adapters.outbound.git.working_tree import GITLINK, Nested, working_tree
from waypost.adapters.outbound.git.worktree_records import WorktreeRecord


def holds_unsaved_work(worktree: Repository, record: WorktreeRecord, store: str | None) -> bool:
    files = working_tree(worktree, store, to_commit=True)
    if record.worktree.branch is None:
        is_saved = work_since(worktree, record.base, store) == record.base
    else:
        head = worktree.git.find("rev-parse", "-q", "--verify", "HEAD^{tree}")
        is_saved = files.tree == head and not _has_commits(worktree, "HEAD", "--not", "--branches")
    moved = differences(worktree, record.base, files.tree)
    return (
        not is_saved
        or any(_would_be_lost(each, each.path in moved) for each in files.nested)
        or _has_files_in_place_of_a_submodule(worktree)
        or _has_worktrees_inside(worktree)
    )


def _would_be_lost(nested: Nested, has_moved: bool) -> bool:
    """Whether a submodule has unsaved work. Its repository is removed along with the worktree."""
    tips = ["--branches", *["HEAD"] * has_moved]
    return (
        bool(nested.stand_in)
        or _has_commits(nested.repository, *tips, "--not", "--remotes")
        or any(_would_be_lost(each, has_moved) for each in nested.nested)
    )


def _has_commits(repository: Repository, *selection: str) -> bool:
    return bool(repository.git.run("rev-list", "-1", *selection, "--"))


def _has_files_in_place_of_a_submodule(worktree: Repository) -> bool:
    """Whether a submodule that was never checked out has files in its folder, which git ignores."""
    entries = records(worktree.git.run("ls-files", "-z", "--stage"))
    paths = (entry.partition(b"\t")[2] for entry in entries if entry.startswith(GITLINK))
    folders = (worktree.root / os.fsdecode(path) for path in paths)
    return any(not (folder / ".git").exists() and any(folder.glob("*")) for folder in folders)


def _has_worktrees_inside(worktree: Repository) -> bool:
    """Whether it contains other worktrees, which agents make in folders that git ignores."""
    inside = b"worktree " + os.fsencode(worktree.root) + b"/"
    return inside in worktree.git.run("worktree", "list", "--porcelain")
