"""A command to run, and how it ended."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct


class Command(Struct, frozen=True):
    line: str | Sequence[str]
    """Text for the shell, or a program and its arguments."""

    folder: Path
    seconds: float
    env: Mapping[str, str | None] = {}
    """Changes to the server's environment. None removes a variable."""

    stdin: bytes | None = b""
    """None leaves the pipe open, for a caller of `started` to write to."""

    keep_bytes: int = 1_000_000
    """How much of the end of each stream is kept."""

    max_output_bytes: int | None = None
    """The command is stopped once both streams together pass this."""

    merge_stderr: bool = False
    on_stdout: Callable[[bytes], None] | None = None
    """Called with the output as it arrives, in another thread."""

    on_stderr: Callable[[bytes], None] | None = None


class Output(Struct, frozen=True):
    data: bytes
    dropped: int
    """How many bytes came before `data`."""

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


class Completed(Struct, frozen=True):
    exit_code: int
    """The exit code, or the negated signal number if a signal ended the command."""

    stdout: Output
    stderr: Output
    timed_out: bool
    overflowed: bool
    cancelled: bool
    """Whether it was cancelled by the caller, or because the runner was closed."""
