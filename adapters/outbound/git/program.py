"""Running `git`, with no hook, prompt or variable that points it at another repository."""

import os
import signal
import sys
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired

from msgspec import Struct

from waypost.application.evidence.ports import RepositoryError

SECONDS = 600

_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=", "core.quotePath=false")
_SET = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
_UNSET = frozenset(
    f"GIT_{name}"
    for name in (
        "DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "PREFIX", "NAMESPACE",
        "ALTERNATE_OBJECT_DIRECTORIES", "IMPLICIT_WORK_TREE", "DIFF_OPTS", "EXTERNAL_DIFF",
        "LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS",
        "CONFIG", "GRAFT_FILE", "SHALLOW_FILE", "ATTR_SOURCE",
    )
)  # fmt: skip
"""Git sets some of these for its hooks, and waypost may be called from one."""


class Git(Struct, frozen=True):
    folder: Path
    settings: tuple[str, ...] = ()
    env: Mapping[str, str] = {}

    def run(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        return self.attempt(*arguments, stdin=stdin, codes=(0,))[1]

    def line(self, *arguments: str | Path, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin).removesuffix(b"\n"))

    def find(self, *arguments: str | Path) -> str | None:
        """Return a command's output, or None if git answers no by exiting with 1."""
        code, output = self.attempt(*arguments)
        return None if code else os.fsdecode(output.removesuffix(b"\n"))

    def attempt(
        self, *arguments: str | Path, stdin: bytes = b"", codes: Container[int] = (0, 1)
    ) -> tuple[int, bytes]:
        name = f"`git {arguments[0]}`"
        with self._start(arguments) as process:
            try:
                output, errors = process.communicate(stdin, SECONDS)
            except TimeoutExpired as error:
                raise failure(f"{name} did not end within {SECONDS} seconds.") from error
            finally:
                _stop(process)
        if process.returncode not in codes:
            said = " ".join(shown(errors[-1000:]).split()).rstrip(".")
            why = said or f"it exited with {process.returncode}"
            raise failure(f"{name} failed in {shown(self.folder)}: {why}.")
        return process.returncode, output

    def _start(self, arguments: Iterable[str | Path]) -> Popen[bytes]:
        options = [part for setting in (*_SETTINGS, *self.settings) for part in ("-c", setting)]
        inherited = {name: value for name, value in os.environ.items() if name not in _UNSET}
        try:
            # In its own session, git finishes its write and frees its locks if waypost is killed.
            return Popen(
                ["git", *options, *arguments],
                cwd=self.folder,
                env={**inherited, **_SET, **self.env},
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            if not os.path.isdir(self.folder):  # noqa: PTH112 - pathlib's can raise
                raise failure(f"The folder {shown(self.folder)} is not there.") from error
            if isinstance(error, FileNotFoundError):
                raise failure("Git is not installed, or is not on the PATH.") from error
            raise failure(f"Git could not be started: {error}.") from error


def failure(message: str) -> RepositoryError:
    return RepositoryError("Git failed", message)


def shown(text: bytes | str | Path) -> str:
    """Convert a path to text that can be stored and printed. A file's name need not be UTF-8."""
    return os.fsencode(text).decode(errors="backslashreplace")


def records(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]


def joined(items: Iterable[bytes]) -> bytes:
    return b"".join(item + b"\0" for item in items)


def _stop(process: Popen[bytes]) -> None:
    """Send SIGTERM before killing, so that git removes its lock files."""
    if process.poll() is not None:
        return
    if sys.platform != "win32":
        with suppress(ProcessLookupError, TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(2)
    process.kill()
