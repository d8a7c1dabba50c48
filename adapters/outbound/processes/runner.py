"""Runs commands to their end or to a limit, and leaves none of their processes behind."""

import os
import subprocess
import sys
from contextlib import suppress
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
    """One for a server. Any number of threads may run commands at once."""

    def __init__(self) -> None:
        self._watcher = Watcher()
        self._lock = Lock()
        self._running: set[Popen[bytes]] = set()
        self._closed = False

    def run(self, command: Command, cancel: Event | None = None) -> Completed:
        """Raises `OSError` if the command cannot start, and `ValueError` if it holds a NUL."""
        name, older = os.urandom(8).hex(), reaper.processes()
        with self._lock:
            if self._closed:
                nothing = Tail(None, 0).output()
                return Completed(-1, nothing, nothing, False, False, cancelled=True)
            self._watcher.start()
            process = _start(command, {self._watcher.variable: name})
            deadline = monotonic() + command.seconds
            self._running.add(process)
            self._watcher.watch(name, process.pid, deadline)
        try:
            out, err = (Tail(pipe, command.keep_bytes) for pipe in (process.stdout, process.stderr))
            if process.stdin:
                feed(process.stdin, command.stdin)
            cancelled = False
            while not _ends_soon(process, out):
                cancelled = bool(cancel and cancel.is_set())
                if cancelled or monotonic() >= deadline or _overflows(command, out, err):
                    break
        finally:
            was_stopped = process.returncode is None or process.returncode < 0
            timed_out = was_stopped and monotonic() >= deadline
            _kill(process)
            process.wait()
            reaper.kill_marked(f"{self._watcher.variable}={name}", older)
            with self._lock:
                self._running.remove(process)
                self._watcher.forget(name)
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
        stdin=PIPE if command.stdin else DEVNULL,
        stdout=PIPE,
        stderr=STDOUT if command.merge_stderr else PIPE,
        start_new_session=True,
    )


def _ends_soon(process: Popen[bytes], out: Tail) -> bool:
    """Waiting with a time limit polls, so wait first for the output's end, which is prompt."""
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
