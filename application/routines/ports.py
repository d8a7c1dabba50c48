"""What routines need from outside."""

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
    """The way to the outside program."""

    def absence(self) -> str:
        """Why no command can arrive, where that is plain without sending one. Else empty."""

    def exchange(
        self, line: str, request_id: str, timeout_ms: float, stopped: Callable[[], bool]
    ) -> Reply:
        """Send a command once, alone, and say what came of it. `stopped` cuts a long wait short."""

    def latest(self) -> Reply | None:
        """The program's last whole reply, whatever it answers."""

    def state(self, settled: bool = True) -> dict[str, Any]:
        """If `settled`, the program gets a moment to publish what its last command changed."""


class Leases(Protocol):
    """The right to drive a run. A process that dies loses it at once."""

    def take(self, run_id: str) -> AbstractContextManager[object] | None:
        """A lease that lasts until its context is left, or None if it is held already."""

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
