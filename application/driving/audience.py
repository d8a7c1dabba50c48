"""The port through which a driver reports progress to whoever is watching."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol

from waypost.domain.core.record import Record
from waypost.domain.workflow.state import Workflow


@dataclass
class Activity:
    """What one of the driver's threads is working on. That thread keeps `doing` up to date."""

    instance: str
    who: str
    doing: str = ""
    began: float = field(default_factory=monotonic)


class Audience(Protocol):
    def began(self, run_id: str, run: Workflow, resumed: bool) -> None: ...

    def happened(self, record: Record, run: Workflow) -> None:
        """Report an event of the run, whoever caused it."""

    def stands(self, run: Workflow, activities: Sequence[Activity], usd: float | None) -> None:
        """Report the run's current state. It is called several times a second."""

    def tell(self, message: str) -> None: ...

    def warn(self, message: str) -> None:
        """Report a warning. It may be called from any thread, and with a repeated message."""

    def ask(self, run_id: str, instance: str, still_waits: Callable[[], bool]) -> bool:
        """Ask the person about a gate. Return False if nobody is there or they will answer
        later."""
