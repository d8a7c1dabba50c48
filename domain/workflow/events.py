"""The events that only a workflow has."""

from typing import Literal

from waypost.domain.core.events import Event

CheckResult = Literal["passed", "failed", "unverified"]


class PlanSet(Event, frozen=True):
    """How steps are skipped in this run. `servers` is None if the caller did not list them."""

    strict: bool = False
    servers: tuple[str, ...] | None = None


class ContextDeclared(Event, frozen=True):
    """The caller said that it has this context."""

    names: tuple[str, ...]


class InstructionsFetched(Event, frozen=True):
    """A bot's agent read the instructions of the current action."""

    step: str


class ProjectConfirmed(Event, frozen=True):
    """The person confirmed where the work goes. It holds for the rest of the run."""


class CheckStarted(Event, frozen=True):
    """The agent says that a step is done, and waypost sets out to see for itself."""

    step: str
    note: str = ""


class CheckFinished(Event, frozen=True):
    """A step's check ended, or was not allowed to run."""

    step: str
    result: CheckResult
    output: str = ""
