"""Atomic file writes: a reader sees the old content or the new, never a partial file."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from time import time

_WORK_FOLDER = re.compile(r"\.waypost-[0-9a-f]{8}\.tmp")
_SETTING_UP_SECONDS = 60
_NO_LOCK = (OSError, NotImplementedError)
"""What filelock raises for a lock that is held, and on a file system that has none."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds."""
    with work_folder(path.parent) as work:
        draft = work / "draft"
        # the file may hold secrets, so the draft must not be more widely readable
        if path.exists():
            draft.touch(path.stat().st_mode & 0o777 | 0o600)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """Yield a temporary folder that git ignores, locked while this process uses it."""
    from filelock import FileLock

    _sweep(parent)
    work = parent / f".waypost-{os.urandom(4).hex()}.tmp"
    with ExitStack() as cleanup:
        work.mkdir()
        cleanup.callback(rmtree, work, ignore_errors=True)
        with suppress(*_NO_LOCK):
            cleanup.enter_context(FileLock(work / "lock", timeout=0))
        (work / ".gitignore").write_bytes(b"*\n")
        yield work


def _sweep(parent: Path) -> None:
    """Remove the work folders of writers that were killed."""
    from filelock import FileLock

    with suppress(OSError):
        for name in filter(_WORK_FOLDER.fullmatch, os.listdir(parent)):  # noqa: PTH208 - quicker
            work = parent / name
            with suppress(*_NO_LOCK):
                if not work.is_symlink() and _was_locked(work):
                    with FileLock(work / "lock", timeout=0):
                        pass
                    rmtree(work)


def _was_locked(work: Path) -> bool:
    """Whether the folder's writer has had time to lock it. A new one may not be locked yet."""
    return (work / ".gitignore").exists() or time() - work.stat().st_mtime > _SETTING_UP_SECONDS
