"""Detecting with one git call that files are unchanged, where computing their tree takes ten.

This helps only in a quick series of commands that change nothing, so it is tried only then.
"""

import os
from collections.abc import Callable
from time import monotonic, time_ns
from typing import NamedTuple

from waypost.adapters.outbound.git.own_files import OwnFiles
from waypost.adapters.outbound.git.program import Git, records
from waypost.adapters.outbound.git.repository import Repository
from waypost.adapters.outbound.git.scratch_index import THOROUGH
from waypost.application.evidence.ports import RepositoryError
from waypost.domain.code import CodeVersion

FRESH_SECONDS = 3
"""After this the tree is recomputed, in case it was released or git's settings have changed."""

_FIELDS_BEFORE_PATH = {b"1": 8, b"u": 10, b"?": 1}

Sign = tuple[bytes, list[tuple[int, ...] | None]]
"""What `git status` says, and what `lstat` says of the index and of each file that it names."""


class Taken(NamedTuple):
    code: CodeVersion
    repository: Repository
    shows_in_status: bool


class _Last(NamedTuple):
    taken: Taken
    at: float
    repeated: bool
    sign: Sign | None


class Unchanged:
    def __init__(self, store: str | None) -> None:
        self._store = store
        self._last: tuple[str, _Last] | None = None

    def or_else(self, folder: str, take: Callable[[str], Taken]) -> CodeVersion:
        latest = self._last
        is_fresh = latest and latest[0] == folder and monotonic() - latest[1].at < FRESH_SECONDS
        last = latest[1] if latest and is_fresh else None
        sign = self._sign(last.taken) if last and last.repeated else None
        if last and sign and sign == last.sign:
            return last.taken.code
        taken = take(folder)
        repeated = bool(last and last.taken.code == taken.code)
        stood_still = repeated and sign and sign == self._sign(taken)
        self._last = folder, _Last(taken, monotonic(), repeated, sign if stood_still else None)
        return taken.code

    def _sign(self, taken: Taken) -> Sign | None:
        """Return a fingerprint of the files, or None if a change could leave it the same."""
        if not taken.shows_in_status:
            return None
        repository, now = taken.repository, time_ns()
        try:
            status = Git(repository.folder, THOROUGH).run(
                "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
                "--untracked-files=all",
            )  # fmt: skip
        except RepositoryError:
            return None
        lines = (line for line in records(status) if not line.startswith(b"#"))
        paths = (line.split(b" ", _FIELDS_BEFORE_PATH[line[:1]])[-1] for line in lines)
        own, root = OwnFiles(repository, self._store), os.fsencode(repository.root) + b"/"
        files = [
            os.fsencode(repository.git_dir / "index"),
            *(root + p for p in paths if p not in own),
        ]
        stamps = list(map(_stamp, files))
        return None if any(_is_racy(each[0], now) for each in stamps if each) else (status, stamps)


def _stamp(path: bytes) -> tuple[int, ...] | None:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    changed = max(found.st_ctime_ns, found.st_mtime_ns)
    return changed, found.st_mtime_ns, found.st_size, found.st_ino, found.st_mode


def _is_racy(changed_ns: int, now_ns: int) -> bool:
    """Whether a change is so recent that a second write could leave its timestamp the same."""
    tick_ns = 50_000_000 if changed_ns % 1_000_000_000 else 2_100_000_000
    return now_ns - changed_ns < tick_ns
