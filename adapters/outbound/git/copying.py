"""Bringing the ignored files that a project needs, such as `.env`, into a new worktree."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from waypost.adapters.outbound.git.program import records, shown
from waypost.adapters.outbound.git.repository import Repository
from waypost.adapters.outbound.git.scratch_index import is_beyond_link
from waypost.adapters.outbound.git.stored_files import from_root
from waypost.domain.core.errors import InvalidInput


def copy_ignored(source: Repository, worktree: Repository, patterns: Sequence[str]) -> list[str]:
    """Copy the files, without overwriting any, and return the patterns that matched nothing."""
    not_found = []
    for pattern in patterns:
        path = from_root(source, pattern)
        listed = source.git.run(
            "ls-files", "-z", "--cached", "--others", "--",
            f":(glob){path}", f":(glob){path}/**", f":(literal){path}",
        )  # fmt: skip
        if not listed:
            not_found.append(pattern)
        for file in records(listed):
            if not is_beyond_link(worktree.root, file):
                _copy(source.root / os.fsdecode(file), worktree.root / os.fsdecode(file))
    if patterns and (seen := worktree.git.run("ls-files", "-z", "--others", "--exclude-standard")):
        raise InvalidInput(
            "Invalid settings",
            f"`copy` under [worktree] names {shown(records(seen)[0])}, which git does not ignore "
            "in the worktree, so it would be committed. Add it to .gitignore, and commit that.",
        )
    return not_found


def _copy(old: Path, new: Path) -> None:
    """Copy a file or link. Nested repositories and worktrees, listed as folders, are not copied."""
    if (old.is_symlink() or old.is_file()) and not os.path.lexists(new):
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old, new, follow_symlinks=False)


def set_aside(worktree: Repository, since_ns: int, attic: Path) -> None:
    """Move ignored files written since a time to `attic`, as no merge or commit includes them."""
    listed = worktree.git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
    for name in map(os.fsdecode, records(listed)):
        found = (worktree.root / name).lstat()
        # Linking a cached file into another worktree sets the `ctime` of all its names.
        if max(found.st_mtime_ns, found.st_ctime_ns * (found.st_nlink == 1)) >= since_ns:
            (attic / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(worktree.root / name, attic / name)
