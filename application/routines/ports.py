"""The ports that routines need."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from msgspec import Struct

from waypost.domain.routine.protocol import Reply

REPLY_MS = 3_000
"""How long a reply is waited for, unless the caller says otherwise."""


class Blind(Exception):
    """The program's state cannot be read, or is too old to trust. The message says which."""


class Bridge(Protocol):
    """The connection to the outside program."""

    def absence(self) -> str:
        """Return why no command can arrive, if that is known without sending one. Otherwise
        empty."""

    def exchange(
        self, line: str, request_id: str, timeout_ms: float, stopped: Callable[[], bool]
    ) -> Reply:
        """Send one command, once, and return the result. `stopped` cuts a long wait short."""

    def latest(self) -> Reply | None:
        """Return the program's last complete reply, whichever command it answers."""

    def state(self, settled: bool = True) -> dict[str, Any]:
        """Return the program's state. With `settled`, first give it a moment to publish changes."""


class Leases(Protocol):
    """The right to drive a run. A process that dies loses it at once."""

    def take(self, run_id: str) -> AbstractContextManager[object] | None:
        """Take a lease, which lasts until its context exits. None if it is already held."""

    def is_held(self, run_id: str) -> bool: ...


class SavedStep(Struct, frozen=True):
    line: str
    condition: str
    timeout_ms: int


class RoutineFiles(Protocol):
    def write(
        self, name: str, description: str, steps: Sequence[SavedStep], over: str | None
    ) -> str:
        """Write a routine among the definitions, or `over` a file there, and return its path."""
