"""Checks a step's evidence, and runs its commands if the owner allows that."""

import glob
from contextlib import suppress
from pathlib import Path
from threading import Event

from waypost.adapters.files import write_atomically
from waypost.adapters.outbound.jobs import runners
from waypost.adapters.outbound.processes.command import Command, Completed, Output
from waypost.adapters.outbound.processes.runner import ProcessRunner
from waypost.application.workflows.ports import Ran, Site
from waypost.domain.core.errors import LimitExceeded, Refused
from waypost.domain.core.limits import Limits
from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.flow.jobs import Check, Script

TAIL_BYTES = 3_000
CANNOT_RUN = (126, 127)
"""The shell's exit codes for a program that is not executable, or not found."""


class ProjectShell:
    """Runs the pinned definition's commands as written. Values reach them only as variables.

    A check that could not run says nothing about the work, so it is refused and not failed.
    """

    def __init__(
        self, project: Path, allows_commands: bool, limits: Limits, processes: ProcessRunner
    ) -> None:
        self.allows_commands = allows_commands
        self.runner = runners.new_runner()
        self._project = project
        self._limits = limits
        self._processes = processes

    def close(self) -> None:
        runners.close_runner(self.runner)

    def is_dead(self, runner: str) -> bool:
        return runners.is_dead(runner)

    def require_folder(self, folder: str) -> None:
        if not Path(folder).is_dir():
            raise Refused(
                "Project is gone",
                f"The project's folder {folder} is gone, so the step cannot be checked. "
                "Put it back, or start the server where it now is, and repeat the call.",
            )

    def run_dir(self, run_id: str) -> str:
        return str(self._project / ".waypost" / "runs" / run_id)

    def make_run_dir(self, run_dir: str) -> None:
        """Create a run's folder, unless the project is read-only, as a team server's may be."""
        folder = Path(run_dir)
        with suppress(OSError):
            if folder.parents[2].is_dir() and not folder.is_dir():
                folder.mkdir(parents=True, exist_ok=True)
                (folder.parent / ".gitignore").write_text("*\n", "utf-8")

    def keep(self, run_dir: str, name: str, content: bytes | None) -> None:
        self.make_run_dir(run_dir)
        try:
            if content is None:
                Path(run_dir, name).unlink(missing_ok=True)
            else:
                write_atomically(Path(run_dir, name), content)
        except OSError as error:
            raise Refused("Not written", f"{run_dir} cannot be written: {error}.") from error

    def kept(self, run_dir: str, name: str) -> bytes:
        with suppress(OSError):
            return Path(run_dir, name).read_bytes()
        return b""

    def check(self, site: Site, check: Check, cancel: Event) -> tuple[CheckResult, str] | None:
        found = self._check(site, check, cancel)
        if found and found[0] == "failed":
            self.require_folder(site.folder)
        return found

    def run(self, site: Site, script: Script, max_bytes: int, cancel: Event) -> Ran | None:
        self.make_run_dir(site.run_dir)
        try:
            completed = self._run(site, script, cancel, max_bytes, merge_stderr=False)
        except (OSError, ValueError) as error:
            self.require_folder(site.folder)
            return Ran(None, "", f"`{script.command[:200]}` could not be started: {error}.")
        if completed.cancelled:
            return None
        problem = self._cut_short(script, completed) or _exit(script, completed)
        if problem:
            tails = (
                stream.text[-TAIL_BYTES:].strip() for stream in (completed.stdout, completed.stderr)
            )
            problem = "\n".join(filter(None, [problem, *tails]))
        return Ran(completed.exit_code, _marked(completed.stdout), problem)

    def _check(self, site: Site, check: Check, cancel: Event) -> tuple[CheckResult, str] | None:
        if missing := [file for file, pattern in check.files.items() if not _has(site, pattern)]:
            return "failed", f"Not found in the project: {', '.join(missing)}"
        if (script := check.script) is None:
            return "passed", ""
        if not self.allows_commands:
            return "unverified", ""
        if "WAYPOST_RUN_DIR" in script.command:
            self.make_run_dir(site.run_dir)
        try:
            completed = self._run(site, script, cancel, TAIL_BYTES, merge_stderr=True)
        except (OSError, ValueError) as error:
            self.require_folder(site.folder)
            why = f"`{script.command[:200]}` could not be started: {error}."
            raise Refused("Check not started", f"{why} The step is still open.") from error
        if completed.cancelled:
            return None
        judge = _not_red if check.expect_failure else _exit
        failure = self._cut_short(script, completed) or judge(script, completed)
        tail = completed.stdout.text.strip()
        return ("failed", f"{failure}\n{tail}".strip()) if failure else ("passed", tail)

    def _run(
        self, site: Site, script: Script, cancel: Event, keep_bytes: int, merge_stderr: bool
    ) -> Completed:
        command = Command(
            [script.shell, "-c", script.command] if script.shell else script.command,
            Path(site.folder),
            script.timeout or self._limits.verify_seconds,
            script.env | {"WAYPOST_RUN_ID": site.run_id, "WAYPOST_RUN_DIR": site.run_dir},
            keep_bytes=keep_bytes,
            max_output_bytes=self._limits.verify_output_bytes,
            merge_stderr=merge_stderr,
        )
        return self._processes.run(command, cancel)

    def _cut_short(self, script: Script, completed: Completed) -> str:
        limits, line = self._limits, f"`{script.command}`"
        if completed.timed_out and script.timeout:
            return f"{line} timed out after {script.timeout:g} seconds."
        if completed.timed_out:
            return LimitExceeded("verify_seconds", limits.verify_seconds, line).message
        if completed.overflowed:
            what = f"The output of {line}"
            return LimitExceeded("verify_output_bytes", limits.verify_output_bytes, what).message
        return ""


def _has(site: Site, pattern: str) -> bool:
    """Whether a file matches. It uses `glob`, as `Path.glob` refuses `{{ run.dir }}/…` patterns."""
    matches = glob.iglob(pattern, root_dir=site.folder, recursive=True, include_hidden=True)  # noqa: PTH207
    with suppress(ValueError):
        return any(_is_inside(site, file) for file in matches)
    return False


def _is_inside(site: Site, file: str) -> bool:
    with suppress(OSError, RuntimeError):
        found = Path(site.folder, file).resolve(strict=True)
        return any(found.is_relative_to(Path(own).resolve()) for own in (site.folder, site.run_dir))
    return False


def _exit(script: Script, completed: Completed) -> str:
    return f"`{script.command}` exited with {completed.exit_code}." if completed.exit_code else ""


def _not_red(script: Script, completed: Completed) -> str:
    """Return why a test that must fail did not. One that never ran or was killed does not count."""
    if completed.exit_code == 0:
        return f"`{script.command}` passed, but at this step it must fail."
    if completed.exit_code < 0 or completed.exit_code in CANNOT_RUN:
        return f"{_exit(script, completed)} It must run and fail, and it did not run to its end."
    return ""


def _marked(stdout: Output) -> str:
    """Mark output as truncated. The mark replaces the first kept bytes, so the limit still
    holds."""
    if not stdout.dropped:
        return stdout.text.strip()
    mark = "[The start of the output was cut at the limit 'output_bytes'.]\n"
    return mark + stdout.data[len(mark) :].decode(errors="ignore").strip()
