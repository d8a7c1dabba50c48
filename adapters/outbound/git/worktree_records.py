"""What waypost remembers about each of its worktrees, in a file beside it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from time import sleep
from typing import Literal

import msgspec
from filelock import FileLock
from msgspec import Struct

from waypost.adapters.files import write_atomically
from waypost.adapters.outbound.git.program import failure
from waypost.application.driving.worktrees import Worktree
from waypost.domain.core.errors import InvalidInput

_NAME = re.compile(r"\w[\w-]{0,127}", re.ASCII)


class Merge(Struct, frozen=True):
    """A merge whose files are being written, described by three trees."""

    before: str
    after: str
    work: str


class WorktreeRecord(Struct, frozen=True):
    worktree: Worktree
    state: Literal["making", "ready", "removing"]
    """Only a `ready` worktree can hold work."""

    base: str
    """The tree that it began with, or that it had when it was last merged."""

    merge: Merge | None = None
    set_up_ns: int | None = None
    """When it was ready for work, by the clock of its file system."""


class WorktreeRecords:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock all worktrees. Git cannot add two at once, and merges into one folder must not
        overlap."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / ".lock"):
            if not (ignore := self._folder / ".gitignore").exists():
                write_atomically(ignore, b"*\n")
            yield

    @contextmanager
    def setting_up(self, name: str) -> Iterator[None]:
        """Lock one worktree for its set-up, which is slow and must not block the others."""
        with FileLock(self.root(name).with_suffix(".lock")):
            yield

    def now_ns(self, name: str) -> int:
        """A time that is later than that of any file written so far."""
        lock = self.root(name).with_suffix(".lock")
        lock.touch()
        before = lock.stat().st_mtime_ns
        while (now := lock.stat().st_mtime_ns) == before:
            sleep(0.001)
            lock.touch()
        return now

    def root(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                "Invalid name",
                f"{name!r} cannot name a worktree. Use up to 128 letters, digits, _ and -.",
            )
        return self._folder / name

    def refs(self, name: str) -> str:
        """The ref namespace for a worktree's trees. It hashes the path, as projects may share
        names."""
        return f"refs/waypost/worktrees/{sha256(os.fsencode(self.root(name))).hexdigest()[:16]}/"

    def get(self, name: str) -> WorktreeRecord | None:
        try:
            return msgspec.json.decode(self._file(name).read_bytes(), type=WorktreeRecord)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            raise failure(f"{self._file(name)} is damaged: {error}.") from error

    def names(self) -> list[str]:
        return sorted(file.stem for file in self._folder.glob("*.json"))

    def save(self, record: WorktreeRecord) -> None:
        write_atomically(self._file(record.worktree.name), msgspec.json.encode(record))

    def forget(self, name: str) -> None:
        self.root(name).with_suffix(".lock").unlink(missing_ok=True)
        self._file(name).unlink()

    def _file(self, name: str) -> Path:
        return self.root(name).with_suffix(".json")
