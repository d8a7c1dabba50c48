"""Checks a step's evidence: its files, and its command if the owner allows commands."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

from waypost.domain.core.errors import LimitExceeded
from waypost.domain.core.limits import Limits
from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.steps import Verify

TAIL_BYTES = 3_000
LOOK_EVERY_SECONDS = 0.05


class ProjectChecker:
    """The command is the pinned definition's own text. Nothing from the agent reaches it."""

    def __init__(self, project: Path, allow_commands: bool, limits: Limits) -> None:
        self._project = project
        self._allow_commands = allow_commands
        self._limits = limits
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def check(self, verify: Verify) -> tuple[CheckResult, str] | None:
        if missing := [file for file in verify.files if not self._has(file)]:
            return "failed", f"Not found in the project: {', '.join(missing)}"
        if not verify.command:
            return "passed", ""
        if not self._allow_commands:
            return "unverified", ""
        try:
            with TemporaryFile() as output:
                failure = self._run(verify.command, output)
                output.seek(max(0, output.seek(0, os.SEEK_END) - TAIL_BYTES))
                tail = output.read(TAIL_BYTES).decode(errors="replace").strip()
        except (OSError, ValueError) as error:
            return "failed", f"`{verify.command}` could not be started: {error}"
        if self._closed:
            return None
        return ("failed", f"{failure}\n{tail}".strip()) if failure else ("passed", tail)

    def close(self) -> None:
        self._closed = True
        for process in list(self._running):
            _kill(process)

    def _has(self, file: str) -> bool:
        with suppress(OSError, ValueError, RuntimeError):
            return (self._project / file).resolve(strict=True).is_relative_to(self._project)
        return False

    def _run(self, command: str, output: IO[bytes]) -> str | None:
        """Run a command to its end or to a limit, and say what went wrong if anything did."""
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=self._project,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._running.add(process)
        seconds, most = self._limits.verify_seconds, self._limits.verify_output_bytes
        deadline = monotonic() + seconds
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    code = process.wait(LOOK_EVERY_SECONDS)
                    return f"`{command}` exited with {code}." if code else None
                if monotonic() > deadline:
                    return LimitExceeded("verify_seconds", seconds, f"`{command}`").message
                if os.fstat(output.fileno()).st_size > most:
                    what = f"The output of `{command}`"
                    return LimitExceeded("verify_output_bytes", most, what).message
        finally:
            self._running.discard(process)
            _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End a command and, on POSIX, whatever it started."""
    if process.returncode is None:
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
