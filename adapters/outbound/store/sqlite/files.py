"""Noticing that an open store's files were deleted, moved, replaced or overwritten.

SQLite goes on writing to the files that it opened, wherever they now are. Nothing here opens them
but SQLite itself, because closing any other descriptor would drop the process's locks on them.
"""

import sqlite3
from contextlib import closing
from os import stat, stat_result, urandom
from pathlib import Path
from time import time_ns

from waypost.adapters.outbound.store.database import store_changed

SETTLED_NS = 2_000_000_000
"""A folder's timestamp may be this coarse, so a more recent one could hide a further change."""

_GONE = (FileNotFoundError, NotADirectoryError)


def stamp(connection: sqlite3.Connection) -> None:
    """Put a random number in a new file's header, to distinguish it from backups and other
    stores."""
    if not _pragma(connection, "page_count"):
        connection.execute(f"PRAGMA user_version = {int.from_bytes(urandom(4), signed=True)}")


class Files:
    """Checks a store's files. After one failure, all checks fail, as the connection is unusable."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path = path.absolute()
        self._connection = connection
        self._stamp = _pragma(connection, "user_version")
        self._name = str(self._path)
        self._last = self._path.stat()
        beside = [Path(f"{path.resolve()}{suffix}") for suffix in ("-wal", "-shm")]
        self._beside = [(str(file), file.stat().st_ino) for file in beside if file.exists()]
        self._folder = str(path.resolve().parent)
        self._folder_changed_ns: int | None = None
        self._fault = ""

    def check(self, whole: bool = True) -> None:
        """Without `whole`, the write-ahead log and its index are left to a later check."""
        try:
            self._fault = self._fault or self._main_fault() or (whole and self._wal_fault()) or ""
        except _GONE as gone:
            self._fault = f"{Path(gone.filename).name} was deleted or moved"
        if self._fault:
            raise store_changed(self._name, self._fault)

    def _main_fault(self) -> str:
        now, last = stat(self._name), self._last  # noqa: PTH116 - each step pays for this
        if now.st_ino != last.st_ino or now.st_dev != last.st_dev:
            return "the file was replaced"
        if now.st_mtime_ns != last.st_mtime_ns or now.st_size != last.st_size:
            if self._is_overwritten(now):
                return "the file was overwritten or cut short"
            self._last = now
        return ""

    def _wal_fault(self) -> str:
        """Check the write-ahead log's files, but only if their folder has changed.

        Once the log's timestamps have been read, Linux updates them more finely, which makes the
        next commit much slower.
        """
        now, changed = time_ns(), stat(self._folder).st_ctime_ns  # noqa: PTH116
        if changed == self._folder_changed_ns:
            return ""
        self._folder_changed_ns = changed if now - changed > SETTLED_NS else None
        for file, inode in self._beside:
            if stat(file).st_ino != inode:  # noqa: PTH116
                return f"{Path(file).name} was replaced"
        return ""

    def _is_overwritten(self, now: stat_result) -> bool:
        """Whether a changed file was overwritten. A checkpoint keeps the stamp and shrinks it only
        to fit."""
        own = self._connection
        own.execute("PRAGMA shrink_memory")  # cached pages would hide what the file now holds
        address = f"{self._path.as_uri()}?immutable=1"  # the file without its log
        try:
            with closing(sqlite3.connect(address, uri=True)) as alone:
                alone.execute("PRAGMA writable_schema = ON")  # reads a header in mid-checkpoint
                if _pragma(alone, "user_version") != self._stamp:
                    return True
            needed = _pragma(own, "page_count") * _pragma(own, "page_size")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                return True
            raise
        return now.st_size < min(self._last.st_size, needed)


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    value: int = connection.execute(f"PRAGMA {name}").fetchall()[0][0]
    return value
