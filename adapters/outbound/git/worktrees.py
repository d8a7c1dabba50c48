"""Worktrees for driven runs and isolated steps. Each change is recorded before it is made."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from waypost.adapters.outbound.git import keeping, merging
from waypost.adapters.outbound.git.applying import apply
from waypost.adapters.outbound.git.committing import commit_files
from waypost.adapters.outbound.git.copying import copy_ignored, set_aside
from waypost.adapters.outbound.git.program import Git, shown
from waypost.adapters.outbound.git.repository import Repository, locate, opened, require_visible
from waypost.adapters.outbound.git.unsaved import holds_unsaved_work
from waypost.adapters.outbound.git.working_tree import committed_tree, working_tree
from waypost.adapters.outbound.git.worktree_records import Merge, WorktreeRecord, WorktreeRecords
from waypost.adapters.settings import HOME
from waypost.application.driving.worktrees import Worktree
from waypost.domain.code import CodeVersion
from waypost.domain.core.errors import InvalidInput, NotFound, Refused, WaypostError


class GitWorktrees:
    def __init__(self, project: str, store: str | None = None) -> None:
        """Worktrees are made in the project's `.waypost/worktrees/`. `store` is as for
        `GitTrees`."""
        self._project = project
        self._store = store
        self._records = WorktreeRecords(Path(os.path.realpath(project), HOME, "worktrees"))

    def create(
        self, name: str, branch: str, copy: Sequence[str] = (), commit: str = ""
    ) -> Worktree:
        with self._locked() as project:
            if made := self._made(project, name, branch):
                return made
            if not (head := commit or project.head()):
                message = "A worktree starts from a commit, and there is none yet. Commit first."
                raise Refused("No commit", message)
            _require_new_branch(project, branch)
            return self._make(project, name, branch, head, head, copy)

    def isolate(self, name: str, source: str, copy: Sequence[str] = ()) -> Worktree:
        with self._locked() as project:
            if made := self._made(project, name, None):
                return made
            merging.require_merge_tree(project)
            origin = locate(source)
            tree = working_tree(origin, self._store, to_commit=True).tree
            head = origin.head() or origin.stand_in(tree, None)
            return self._make(origin, name, None, head, tree, copy)

    def set_up(self, name: str, prepare: Callable[[], None] | None) -> None:
        with self._records.setting_up(name):
            with self._locked():
                record, worktree = self._ready(name)
            if record.set_up_ns is not None:
                return
            if prepare:
                prepare()
            with self._locked():
                if prepare and record.worktree.branch is None:
                    record = replace(record, base=working_tree(worktree, self._store).tree)
                    keeping.keep(worktree, self._records.refs(name), record.base, record.base)
                self._records.save(replace(record, set_up_ns=self._records.now_ns(name)))

    def commit(self, name: str, message: str) -> CodeVersion:
        with self._locked():
            record, worktree = self._ready(name)
            if record.worktree.branch is None:
                raise Refused("Not committed", f"The worktree {name} is isolated. Merge it.")
            head = commit_files(worktree, self._store, message)
            tree = committed_tree(worktree, head, self._store)
            return CodeVersion(tree, head, worktree.branch(), record.worktree.folder)

    def merge(self, name: str) -> list[str]:
        with self._locked():
            record, worktree = self._ready(name)
            if record.worktree.branch is not None:
                raise Refused("Not merged", f"The worktree {name} is on a branch. Commit it.")
            source = locate(record.worktree.source)
            if record.merge:
                record, _ = self._write(source, record, record.merge)
            work = merging.work_since(worktree, record.base, self._store)
            if work == record.base:
                return []
            ours = working_tree(source, self._store).tree
            merged, conflicts = merging.three_way(source, record.base, ours, work)
            if not conflicts:
                _, conflicts = self._write(source, record, Merge(ours, merged, work))
            return [shown(path) for path in conflicts]

    def remove(self, name: str, attic: str | None = None) -> bool:
        with self._locked() as project:
            root = self._records.root(name)
            if not (record := self._records.get(name)):
                return not os.path.lexists(root)
            if record.state == "ready":
                if root.exists() and holds_unsaved_work(self._open(record), record, self._store):
                    return False
                if root.exists() and attic and record.set_up_ns is not None:
                    set_aside(self._open(record), record.set_up_ns, Path(attic, "ignored", name))
                self._records.save(record := replace(record, state="removing"))
            self._discard(project, record)
            return True

    def shares_repository(self, folder: str) -> bool:
        asked = (Git(Path(each)) for each in (self._project, folder))
        own, other = (git.folder / git.line("rev-parse", "--git-common-dir") for git in asked)
        return own.resolve() == other.resolve()

    def listing(self) -> list[Worktree]:
        found = map(self._records.get, self._records.names())
        return [record.worktree for record in found if record]

    @contextmanager
    def _locked(self) -> Iterator[Repository]:
        with opened(self._project) as project, self._records.locked():
            yield project

    def _ready(self, name: str) -> tuple[WorktreeRecord, Repository]:
        record = self._records.get(name)
        if not record or record.state != "ready":
            raise NotFound("No such worktree", f"There is no worktree named {name}.")
        return record, self._open(record)

    def _open(self, record: WorktreeRecord) -> Repository:
        """Open a worktree. Without its `.git` file, git would treat it as part of the user's
        checkout."""
        root = self._records.root(record.worktree.name)
        if not (root / ".git").is_file():
            raise NotFound(
                "No such worktree",
                f"{shown(root)} is no longer a worktree. If the folder is still there, "
                "`git worktree repair` mends that.",
            )
        return replace(locate(root), folder=Path(record.worktree.folder))

    def _made(self, project: Repository, name: str, branch: str | None) -> Worktree | None:
        """The worktree that an earlier call made, clearing away one left half made by a kill."""
        record, root = self._records.get(name), self._records.root(name)
        if record and record.state != "ready":
            self._discard(project, record)
        elif record and record.worktree.branch == branch:
            self._open(record)
            return record.worktree
        elif record or os.path.lexists(root):
            raise Refused("Name taken", f"{shown(root)} is there already, for other work.")
        return None

    def _make(
        self,
        source: Repository,
        name: str,
        branch: str | None,
        head: str,
        files: str,
        copy: Sequence[str],
    ) -> Worktree:
        require_visible(source)
        root = self._records.root(name)
        made = Worktree(name, str(root / source.prefix), str(source.folder), branch)
        record = WorktreeRecord(made, "making", head)
        self._records.save(record)
        try:
            on = ["-b", branch] if branch else ["--detach"]
            source.git.run("worktree", "add", "-q", "--no-checkout", *on, root, head)
            worktree = self._open(record)
            worktree.git.run("read-tree", "--reset", "-u", "--no-recurse-submodules", files)
            worktree.folder.mkdir(parents=True, exist_ok=True)
            made = replace(made, not_found=tuple(copy_ignored(source, worktree, copy)))
            base = working_tree(worktree, self._store).tree
            keeping.keep(source, self._records.refs(name), base, base)
        except (WaypostError, OSError):
            with suppress(WaypostError, OSError):
                self._discard(source, record)
            raise
        self._records.save(WorktreeRecord(made, "ready", base))
        return made

    def _write(
        self, source: Repository, record: WorktreeRecord, merge: Merge
    ) -> tuple[WorktreeRecord, list[bytes]]:
        for tree in {merge.before, merge.after, merge.work}:
            keeping.keep(source, self._records.refs(record.worktree.name), tree, tree)
        self._records.save(replace(record, merge=merge))
        in_the_way = apply(source, merge.before, merge.after)
        record = replace(record, merge=None, base=record.base if in_the_way else merge.work)
        self._records.save(record)
        return record, in_the_way

    def _discard(self, project: Repository, record: WorktreeRecord) -> None:
        """Remove one worktree. `git worktree prune` would also forget the user's own worktrees."""
        name, branch, git = record.worktree.name, record.worktree.branch, project.git
        root = self._records.root(name)
        if root.exists():
            _delete(root)
        git.attempt("worktree", "remove", "--force", "--force", root, codes=(0, 128))
        if record.state == "making" and branch:  # the branch is deleted only if it has not moved
            git.attempt("update-ref", "-d", f"refs/heads/{branch}", record.base)
        keeping.release(project, self._records.refs(name))
        self._records.forget(name)


def _require_new_branch(project: Repository, branch: str) -> None:
    ref = f"refs/heads/{branch}"
    is_plain = branch.isprintable() and not branch.startswith("-")
    if not is_plain or project.git.find("check-ref-format", ref) is None:
        raise InvalidInput("Invalid name", f"{branch!r} is not a name that a branch can have.")
    if project.git.find("show-ref", "--verify", "-q", ref) is not None:
        raise Refused("Name taken", f"There is already a branch named {branch}.")


def _delete(root: Path) -> None:
    """Delete a folder, including read-only subfolders such as Go's tools leave."""
    for folder, inner, _ in os.walk(root):
        for path in (Path(folder, name) for name in inner):
            if not os.access(path, os.R_OK | os.W_OK | os.X_OK) and not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(root)
