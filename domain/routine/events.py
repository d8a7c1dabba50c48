"""The events that only a routine has."""

from typing import Literal

from waypost.domain.core.events import Event
from waypost.domain.routine.protocol import Reply

Check = Literal["gate", "skip", "until", "await", "inner", "outer"]
"""A chain's gate, a step's `skip_if`, `repeat_until` or `await_condition`, or a loop's exit."""

Choice = Literal["resend", "skip"]


class RoutineBegun(Event, frozen=True):
    """The caller started the routine, for at most `max_loops` passes."""

    max_loops: int


class RunTakenOver(Event, frozen=True):
    """A process took over the run. The process that drove it before can no longer write to it."""


class CommandSent(Event, frozen=True):
    """A command is about to be sent. It is logged first, so that a crash cannot hide it."""

    number: int
    line: str
    condition: str = ""
    held_before: bool = False


class CommandAnswered(Event, frozen=True):
    """A command got the program's reply, timed out or was not delivered."""

    number: int
    reply: Reply
    waited_ms: float
    condition_met: bool | None = None


class CheckDue(Event, frozen=True):
    """The program's state must be checked before the run continues."""

    step: str
    check: Check


class CheckMade(Event, frozen=True):
    """The program's state was checked. `held` is the condition that was true, if any."""

    check: Check
    held: str = ""
    waited_ms: float = 0


class StepRetried(Event, frozen=True):
    """An attempt failed, and the step's `on_failure` allows another."""

    step: str
    error: str


class DoubtSettled(Event, frozen=True):
    """A command whose result was never logged was resolved, by its condition or by the caller."""

    step: str
    how: Literal["held", "not_held", "resend", "skip"]


class PassCompleted(Event, frozen=True):
    """The run reached the end of a routine's list of steps."""


class LoopRepeated(Event, frozen=True):
    """A loop went back to its first step."""

    loop: Literal["inner", "outer"]
    after_failure: bool = False


class LoopLeft(Event, frozen=True):
    """The inner loop ended. If an exit condition ended it, the failures inside it are
    `forgiven`."""

    forgiven: bool
