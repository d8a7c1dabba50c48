"""The server's end of the pipe to its watcher. The pipe closes however the server dies."""

import subprocess
import sys
from contextlib import suppress
from os import urandom
from time import monotonic

from waypost.adapters.outbound.processes import reaper

GRACE_SECONDS = 0.5
"""The watcher acts this long after a limit, so that a healthy server acts first."""


class Watcher:
    """The watcher process. It is not thread-safe. Windows has no process groups, so has none."""

    def __init__(self) -> None:
        self.variable = f"WAYPOST_STARTED_{urandom(8).hex().upper()}"
        """Marks what this server starts. A server started by a command adds a name of its own."""
        self._process: subprocess.Popen[bytes] | None = None
        self._watched: dict[str, tuple[int, float]] = {}

    def start(self) -> None:
        """Start the watcher, unless it is running."""
        if sys.platform == "win32" or (self._process and self._process.poll() is None):
            return
        self.close()
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__, self.variable],
            bufsize=0,
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdout
        with self._process.stdout as answer:
            if not answer.read(5):
                raise ChildProcessError("the process that watches commands did not start")
        for name, (leader, deadline) in list(self._watched.items()):
            self.watch(name, leader, deadline)

    def watch(self, name: str, leader: int, deadline: float) -> None:
        self._watched[name] = leader, deadline
        self._tell(f"{name} {leader} {deadline - monotonic() + GRACE_SECONDS}")

    def forget(self, name: str) -> None:
        del self._watched[name]
        self._tell(name)

    def close(self) -> None:
        """Close the pipe. The watcher then kills whatever is still running, and exits."""
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):  # a fork of the server may hold the pipe
                process.wait(5)

    def _tell(self, line: str) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):
                self._process.stdin.write(f"{line}\n".encode())
