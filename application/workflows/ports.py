"""The port through which a workflow's checks and commands are carried out."""

from threading import Event
from typing import Protocol

from msgspec import Struct

from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.flow.jobs import Check, Script


class Ran(Struct, frozen=True):
    exit_code: int | None
    stdout: str
    problem: str
    """Why it failed, if it did."""


class Site(Struct, frozen=True):
    """Where a run's jobs are done."""

    run_id: str
    folder: str
    run_dir: str


class Shell(Protocol):
    """Runs checks and commands. A job that is cancelled or cut short by shutdown returns None."""

    allows_commands: bool
    runner: str
    """This process, as the log names it."""

    def is_dead(self, runner: str) -> bool:
        """Whether a process is known to have ended. Always False for one on another host."""

    def require_folder(self, folder: str) -> None:
        """Refuse if a folder in which jobs are to be done is gone."""

    def run_dir(self, run_id: str) -> str:
        """The folder for a run's own files, which need not exist yet."""

    def make_run_dir(self, run_dir: str) -> None: ...

    def keep(self, run_dir: str, name: str, content: bytes | None) -> None:
        """Write a file of waypost's own in a run's folder, or remove it if `content` is None."""

    def kept(self, run_dir: str, name: str) -> bytes:
        """Return the content of such a file, which is empty if there is none."""

    def check(self, site: Site, check: Check, cancel: Event) -> tuple[CheckResult, str] | None:
        """The result, and the end of the output."""

    def run(self, site: Site, script: Script, max_bytes: int, cancel: Event) -> Ran | None: ...
