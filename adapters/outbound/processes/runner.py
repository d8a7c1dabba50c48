"""Runs commands to their end or to a limit, and leaves none of their processes behind."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from threading import Event, Lock
from time import monotonic

from waypost.adapters.outbound.processes import reaper
from waypost.adapters.outbound.processes.command import Command, Completed
from waypost.adapters.outbound.processes.pipes import Tail, feed
from waypost.adapters.outbound.processes.watcher import Watcher

LOOK_EVERY_SECONDS = 0.02
DRAIN_SECONDS = 1.0
"""How long to wait for the end of a pipe that an escaped process may still hold."""


class ProcessRunner:
    """Runs commands. A server has one, and any number of threads may use it at once."""

    def __init__(self) -> None:
        self._watcher = Watcher()
        self._lock = Lock()
        self._running: set[Popen[bytes]] = set()
        self._closed = False

    def run(self, command: Command, cancel: Event | None = None) -> Completed:
        """Raises `OSError` if the command cannot start, and `ValueError` if it holds a NUL."""
        with self.started(command) as process:
            if process is None:
                nothing = Tail(None, 0).output()
                return Completed(-1, nothing, nothing, False, False, cancelled=True)
            deadline = monotonic() + command.seconds
            out = Tail(process.stdout, command.keep_bytes, command.on_stdout)
            err = Tail(process.stderr, command.keep_bytes, command.on_stderr)
            if process.stdin:
                feed(process.stdin, command.stdin or b"")
            cancelled = False
            while not _ends_soon(process, out):
                cancelled = bool(cancel and cancel.is_set())
                if cancelled or monotonic() >= deadline or _overflows(command, out, err):
                    break
            was_stopped = process.returncode is None or process.returncode < 0
            timed_out = was_stopped and monotonic() >= deadline
        for tail in (out, err):
            tail.ends_within(DRAIN_SECONDS)
        return Completed(
            process.returncode,
            out.output(),
            err.output(),
            timed_out,
            _overflows(command, out, err),
            cancelled or self._closed,
        )

    @contextmanager
    def started(self, command: Command) -> Iterator[Popen[bytes] | None]:
        """Yield a process whose pipes the caller handles, or None once the runner is closed.

        It and all its children are killed at the end of the block, or soon after its time limit.
        """
        name, older, process = os.urandom(8).hex(), reaper.processes(), None
        with self._lock:
            if not self._closed:
                self._watcher.start()
                process = _start(command, {self._watcher.variable: name})
                self._running.add(process)
                self._watcher.watch(name, process.pid, monotonic() + command.seconds)
        try:
            yield process
        finally:
            if process:
                _kill(process)
                process.wait()
                reaper.kill_marked(f"{self._watcher.variable}={name}", older)
                with self._lock:
                    self._running.remove(process)
                    self._watcher.forget(name)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                _kill(process)
            self._watcher.close()


def _start(command: Command, marker: dict[str, str]) -> Popen[bytes]:
    env = {**os.environ, **command.env, **marker}
    return Popen(
        command.line,
        bufsize=0,
        shell=isinstance(command.line, str),
        cwd=command.folder,
        env={name: value for name, value in env.items() if value is not None},
        stdin=DEVNULL if command.stdin == b"" else PIPE,
        stdout=PIPE,
        stderr=STDOUT if command.merge_stderr else PIPE,
        start_new_session=True,
    )


def _ends_soon(process: Popen[bytes], out: Tail) -> bool:
    """Whether the process ends shortly. A timed `wait` polls, so wait for the output to end
    first."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(LOOK_EVERY_SECONDS if out.ends_within(LOOK_EVERY_SECONDS) else 0)
    return process.returncode is not None


def _overflows(command: Command, out: Tail, err: Tail) -> bool:
    return command.max_output_bytes is not None and out.size + err.size > command.max_output_bytes


def _kill(process: Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        reaper.kill_group(process.pid)
