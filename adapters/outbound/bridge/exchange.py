"""The bridge itself: one command in flight at a time, and the program's state."""

from collections.abc import Callable
from contextlib import suppress
from time import monotonic, time
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from waypost.adapters.outbound.bridge.mailbox import Mailbox, sight
from waypost.adapters.outbound.bridge.request import MAX_POLL_SECONDS, Request
from waypost.adapters.outbound.formats.stamps import Stamp, stamp
from waypost.application.routines.ports import Blind
from waypost.application.routines.watching import polls
from waypost.domain.routine.protocol import Reply, word_of

QUEUE_SECONDS = 10.0
"""The minimum time that a command waits for the bridge to be free."""

FROZEN_SECONDS = 30.0
SETTLE_SECONDS = 0.8
"""A little more than the 600 ms between two writes of the state."""


class FileBridge:
    def __init__(self, mailbox: Mailbox, request_ids: bool) -> None:
        self._box = mailbox
        self._request_ids = request_ids
        self._outdated: tuple[Stamp, float] = (None, 0.0)
        """The state file as it was before the last command was taken, and when that ended."""

    def absence(self) -> str:
        folder = self._box.command.parent
        return "" if folder.is_dir() else f"The folder {folder} does not exist."

    def exchange(
        self, line: str, request_id: str, timeout_ms: float, stopped: Callable[[], bool]
    ) -> Reply:
        folder, seconds = self._box.command.parent, timeout_ms / 1_000
        if absence := self.absence():
            return _undelivered(line, absence)
        lock = FileLock(self._box.beside("lock"))
        try:
            if not _acquire(lock, max(QUEUE_SECONDS, seconds), stopped):
                return _undelivered(line, "Another command was in flight all the while.")
            request = Request(self._box, line, request_id if self._request_ids else "")
            request.post()
        except OSError as error:
            return _undelivered(line, f"The folder {folder} cannot be written: {error.strerror}.")
        else:
            reply = request.wait(seconds, stopped)
            self._outdated = (request.state_before, monotonic())
            return reply
        finally:
            lock.release()

    def latest(self) -> Reply | None:
        return self._box.reply_in(sight(self._box.response))

    def state(self, settled: bool = True) -> dict[str, Any]:
        path, (outdated, since) = self._box.state, self._outdated
        if settled and outdated:
            for _ in polls(since + SETTLE_SECONDS - monotonic(), MAX_POLL_SECONDS):
                if stamp(str(path)) != outdated:
                    break
        for _ in polls(SETTLE_SECONDS, MAX_POLL_SECONDS):
            seen = sight(path)
            if seen is None:
                raise Blind(f"the state file {path} is missing or unreadable")
            if (age := time() - seen.written_ns / 1e9) > FROZEN_SECONDS:
                raise Blind(f"the state file is frozen, last written {age:,.0f} s ago")
            if (state := self._box.object_in(seen)) is not None:
                return state
        raise Blind(f"the state file {path} is not a whole JSON object")


def _acquire(lock: BaseFileLock, seconds: float, stopped: Callable[[], bool]) -> bool:
    for _ in polls(seconds, slowest=0.002):
        with suppress(Timeout):
            return bool(lock.acquire(blocking=False))
        if stopped():
            break
    return False


def _undelivered(line: str, why: str) -> Reply:
    return Reply(word_of(line), "undelivered", error=why)
