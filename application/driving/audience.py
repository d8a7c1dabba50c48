"""The port to whoever follows a driven run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol

from waypost.domain.core.record import Record
from waypost.domain.workflow.state import Workflow


@dataclass
class Activity:
    """What one of the driver's threads is at. That thread keeps `doing` up to date."""

    instance: str
    who: str
    doing: str = ""
    began: float = field(default_factory=monotonic)


class Audience(Protocol):
    def began(self, run_id: str, run: Workflow, resumed: bool) -> None: ...

    def happened(self, record: Record, run: Workflow) -> None:
        """An event of the run, whoever caused it."""

    def stands(self, run: Workflow, activities: Sequence[Activity], usd: float | None) -> None:
        """Called several times a second."""

    def tell(self, message: str) -> None: ...

    def warn(self, message: str) -> None:
        """It may be called from any thread, and with a message that it has had before."""

    def ask(self, run_id: str, instance: str, still_waits: Callable[[], bool]) -> bool:
        """Put a gate to the person. False if there is nobody, or they will answer later."""
