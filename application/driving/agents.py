"""The port through which the driver has an agent do one step."""

from threading import Event
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import astuple

from waypost.domain.core.errors import WaypostError
from waypost.domain.core.events import Cost, is_amount

Permissions = Literal["read", "edit", "run"]
"""The most that an agent may do in the work folder. Each includes those before it."""


class AgentFault(WaypostError):
    """The agent could not work, for a reason that has nothing to do with the step."""


class Assignment(Struct, frozen=True):
    run_id: str
    instance: str
    visit: int
    prompt: str
    folder: str
    run_dir: str
    seconds: float
    permissions: Permissions = "run"
    read_only: bool = False

    @property
    def may_edit(self) -> bool:
        return self.permissions != "read" and not self.read_only

    @property
    def may_run(self) -> bool:
        return self.permissions == "run"


class Refusal(Struct, frozen=True):
    """Something that the agent tried and was not allowed."""

    what: str
    why: str
    is_write: bool


class Turn(Struct, frozen=True):
    """How a prompt ended. Unless it was `answered`, `text` says why not.

    `failed` is a problem with the work, as when the model refuses it. A `fault` is outside the
    work, such as a missing login or a provider's error.
    """

    ending: Literal["answered", "failed", "fault", "timed_out", "cancelled"]
    text: str = ""
    refusals: tuple[Refusal, ...] = ()
    cost: Cost | None = None
    """The cost of the whole conversation so far."""


class Listener(Protocol):
    """Receives an agent's activity. Its methods may be called from any thread."""

    def doing(self, activity: str) -> None: ...

    def used(self, tool: str, failed: bool, detail: str) -> None:
        """A tool call has ended."""

    def follow_up(self, turn: Turn) -> str | None:
        """Return the next prompt after an answer, or None to end the conversation."""


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    def caveat(self, permissions: Permissions) -> str:
        """Return a sentence on any permission that cannot be enforced on this agent."""

    def work(self, assignment: Assignment, listener: Listener, cancel: Event) -> Turn:
        """Run a new conversation and return its last turn. No process of the agent outlives it."""


class Agents(Protocol):
    def get(self, name: str = "") -> Agent:
        """Return the named or default agent. Raises `NotFound` if its program is not installed."""


def added(total: Cost | None, reported: Cost | None) -> Cost | None:
    """Add what an agent reported to a total. An amount that cannot be true counts as unknown."""
    if reported:
        reported = Cost(*(n if n is None or is_amount(n) else None for n in astuple(reported)))
    return total + reported if total else reported
