"""Checks a step's evidence: its files, and its command if the owner allows commands."""

from contextlib import suppress
from pathlib import Path

from waypost.adapters.outbound.processes.command import Command, Completed
from waypost.adapters.outbound.processes.runner import ProcessRunner
from waypost.domain.core.errors import LimitExceeded, Refused
from waypost.domain.core.limits import Limits
from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.steps import Verify

TAIL_BYTES = 3_000


class ProjectChecker:
    """The command is the pinned definition's own text. Nothing from the agent reaches it.

    A check that could not be made says nothing of the work, so it is refused and not failed.
    """

    def __init__(
        self, project: Path, allow_commands: bool, limits: Limits, processes: ProcessRunner
    ) -> None:
        self._project = project
        self._allow_commands = allow_commands
        self._limits = limits
        self._processes = processes

    def require_project(self) -> None:
        if not self._project.is_dir():
            raise Refused(
                "Project is gone",
                f"The project's folder {self._project} is gone, so the step cannot be checked. "
                "Put it back, or start the server where it now is, and repeat the call.",
            )

    def check(self, verify: Verify) -> tuple[CheckResult, str] | None:
        found = self._check(verify)
        if found and found[0] == "failed":
            self.require_project()
        return found

    def _check(self, verify: Verify) -> tuple[CheckResult, str] | None:
        if missing := [file for file in verify.files if not self._has(file)]:
            return "failed", f"Not found in the project: {', '.join(missing)}"
        if not verify.command:
            return "passed", ""
        if not self._allow_commands:
            return "unverified", ""
        completed = self._run(verify.command)
        if completed.cancelled:
            return None
        tail, failure = completed.stdout.text.strip(), self._failure(verify.command, completed)
        return ("failed", f"{failure}\n{tail}".strip()) if failure else ("passed", tail)

    def _has(self, file: str) -> bool:
        with suppress(OSError, ValueError, RuntimeError):
            return (self._project / file).resolve(strict=True).is_relative_to(self._project)
        return False

    def _run(self, line: str) -> Completed:
        command = Command(
            line,
            self._project,
            self._limits.verify_seconds,
            keep_bytes=TAIL_BYTES,
            max_output_bytes=self._limits.verify_output_bytes,
            merge_stderr=True,
        )
        try:
            return self._processes.run(command)
        except (OSError, ValueError) as error:
            self.require_project()
            message = f"`{line[:200]}` could not be started: {error}. The step is still open."
            raise Refused("Check not started", message) from error

    def _failure(self, line: str, completed: Completed) -> str | None:
        limits = self._limits
        if completed.timed_out:
            return LimitExceeded("verify_seconds", limits.verify_seconds, f"`{line}`").message
        if completed.overflowed:
            what = f"The output of `{line}`"
            return LimitExceeded("verify_output_bytes", limits.verify_output_bytes, what).message
        return f"`{line}` exited with {completed.exit_code}." if completed.exit_code else None
