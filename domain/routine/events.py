"""The events that only a routine has."""

from typing import Literal

from waypost.domain.core.events import Event
from waypost.domain.routine.protocol import Reply

Check = Literal["gate", "skip", "until", "await", "inner", "outer"]
"""A chain's gate, a step's `skip_if`, `repeat_until` or `await_condition`, or a loop's exit."""

Choice = Literal["resend", "skip"]


class RoutineBegun(Event, frozen=True):
    """The caller set the routine going, for at most this many passes."""

    max_loops: int


class RunTakenOver(Event, frozen=True):
    """A process began to drive the run. Whichever drove it before can no longer write to it."""


class CommandSent(Event, frozen=True):
    """A command is about to go out. It is logged first, so a crash never hides one."""

    number: int
    line: str
    condition: str = ""
    held_before: bool = False


class CommandAnswered(Event, frozen=True):
    """What came of a command: the program's reply, a timeout, or no delivery."""

    number: int
    reply: Reply
    waited_ms: float
    condition_met: bool | None = None


class CheckDue(Event, frozen=True):
    """The program's state must be looked at before the run goes on."""

    step: str
    check: Check


class CheckMade(Event, frozen=True):
    """The state was looked at. `held` is the condition that was true, if any was."""

    check: Check
    held: str = ""
    waited_ms: float = 0


class StepRetried(Event, frozen=True):
    """A try failed, and the step's `on_failure` allows another."""

    step: str
    error: str


class DoubtSettled(Event, frozen=True):
    """A command whose result was never logged was settled, by its condition or by the caller."""

    step: str
    how: Literal["held", "not_held", "resend", "skip"]


class PassCompleted(Event, frozen=True):
    """The run reached the end of a routine's list of steps."""


class LoopRepeated(Event, frozen=True):
    """A loop went back to its first step."""

    loop: Literal["inner", "outer"]
    after_failure: bool = False


class LoopLeft(Event, frozen=True):
    """The inner loop ended. Leaving by an exit condition forgives the failures inside it."""

    forgiven: bool
