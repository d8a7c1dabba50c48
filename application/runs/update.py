"""The result of a command, from which its reply is built."""

from collections.abc import Callable, Sequence
from typing import Any, Generic

from msgspec import Struct

from waypost.domain.core.events import Event
from waypost.domain.core.run import R

Decide = Callable[[Any, Any], Sequence[Event]]


class InCallersThread(Struct, frozen=True):
    """A `Decide` that runs a user's code, which may depend on its thread. It shares no commit."""

    decide: Decide

    def __call__(self, run: Any, command: Any) -> Sequence[Event]:
        return self.decide(run, command)


class RunUpdate(Struct, Generic[R], gc=False):
    """A run after one command, and the events that it added. A repeat rebuilds it from the log."""

    run_id: str
    run: R
    events: Sequence[Event]
    version: int
    repeated: bool = False
