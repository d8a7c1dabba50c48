"""Changing a folder's files from one tree to another, all of them or none."""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

from waypost.adapters.files import work_folder
from waypost.adapters.outbound.git.merging import ABSENT, differences, with_files
from waypost.adapters.outbound.git.program import joined
from waypost.adapters.outbound.git.repository import Repository
from waypost.adapters.outbound.git.scratch_index import scratch_index


def apply(repository: Repository, before: str, after: str) -> list[bytes]:
    """Change the files, or return the paths that are in the way and change nothing.

    Each file is replaced atomically, so after a kill it matches one tree or the other. Files that
    already match `after` are skipped.
    """
    if not (wanted := differences(repository, before, after)):
        return []
    now = with_files(repository, before, wanted)
    left = differences(repository, now, after)
    deleted = {path for path, difference in left.items() if difference.new_mode == ABSENT}
    written = sorted(left.keys() - deleted)
    blocked = left.keys() & differences(repository, before, now).keys()
    blocked |= {path for path in written if _is_blocked(repository.root, path, deleted)}
    if blocked:
        return sorted(blocked)
    with work_folder(repository.root) as work, scratch_index(repository) as index:
        index.git.run("read-tree", after)
        prefix = f"--prefix={work.name}/new/"
        index.git.run("checkout-index", prefix, "-z", "--stdin", stdin=joined(written))
        _move(repository, work, sorted(deleted), written)
    return []


def _is_blocked(root: Path, path: bytes, deleted: Collection[bytes]) -> bool:
    """Whether something that git does not track is where the file or its folder must go."""
    for above in reversed(PurePosixPath(os.fsdecode(path)).parents[:-1]):
        if os.fsencode(above) in deleted:
            return False
        if os.path.lexists(root / above) and not _is_folder(root / above):
            return True
    place = root / os.fsdecode(path)
    return _is_folder(place) and any(
        not _is_folder(inner) and os.fsencode(inner.relative_to(root).as_posix()) not in deleted
        for inner in place.rglob("*")
    )


def _move(repository: Repository, work: Path, deleted: list[bytes], written: list[bytes]) -> None:
    root = repository.root
    with ExitStack() as undo:
        for n, path in enumerate(deleted):
            place, old = root / os.fsdecode(path), work / f"deleted-{n}"
            place.replace(old)
            undo.callback(_put, old, place)
            _prune(place, repository)
        for n, path in enumerate(written):
            place, new = root / os.fsdecode(path), work / "new" / os.fsdecode(path)
            if place.is_symlink() or place.is_file():
                old = work / f"replaced-{n}"
                shutil.copy2(place, old, follow_symlinks=False)
                _keep_permissions(old, new)
                new.replace(place)
                undo.callback(_put, old, place)
            else:
                undo.callback(_prune, place, repository)
                _put(new, place)
                undo.callback(place.unlink)
        undo.pop_all()


def _put(file: Path, place: Path) -> None:
    if _is_folder(place):
        for folder, _, _ in os.walk(place, topdown=False):
            Path(folder).rmdir()
    place.parent.mkdir(parents=True, exist_ok=True)
    file.replace(place)


def _prune(place: Path, repository: Repository) -> None:
    """Remove the folders that are left empty, as git does, but never the work folder."""
    with suppress(OSError):
        for folder in place.parents:
            if folder in (repository.root, repository.folder):
                break
            folder.rmdir()


def _keep_permissions(old: Path, new: Path) -> None:
    """Keep the old file's permissions. Git records only the executable bit, not privacy."""
    if not old.is_symlink() and not new.is_symlink():
        mode = stat.S_IMODE(old.stat().st_mode) & ~0o111
        new.chmod(mode | (mode & 0o444) >> 2 if new.stat().st_mode & 0o100 else mode)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
