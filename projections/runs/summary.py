"""One run in a line, with the clock that tells work from waiting."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct, field

from waypost.domain.core.vocabulary import Kind, Mode, Outcome

Status = Literal["running", "waiting", "stalled", "finished", "damaged"]
STALLED_AFTER = timedelta(days=1)

LEFT_OPEN_AFTER = timedelta(hours=1)
"""After a silence this long the log cannot tell how much of a step was work."""

MILLISECOND = timedelta(milliseconds=1)


class RunSummary(Struct, array_like=True):
    run_id: str
    kind: Kind
    definition: str
    digest: str
    mode: Mode
    task: str
    actor: str
    started_at: datetime
    last_at: datetime
    version: int = 1
    finished: bool = False
    outcome: Outcome | None = None
    step: str | None = None
    last_step: str | None = None
    stopped_at: str | None = None
    """The current step, or else the last one done, when the run finished."""

    eligible: int = 0
    followed: int = 0
    took: dict[str, int] = field(default_factory=dict)
    opened_at: datetime | None = None
    """When the current step was opened, moved later by any time spent waiting."""

    waiting_since: datetime | None = None
    waiting_for: str = ""
    erased: bool = False
    damaged: bool = False
    skipped: int = 0
    failing: dict[str, int] = field(default_factory=dict)
    """How often each step has failed since it last passed."""

    left_open: bool = False
    handed_in_ms: float | None = None
    """The work on the current step when a person was asked. All that follows is waiting."""

    last_ms: float | None = None
    """The working time of the last step done, if it is known."""

    closed_at: datetime | None = None
    worked_ms: float = 0.0
    waited_ms: float = 0.0

    def status(self, now: datetime) -> Status:
        if self.damaged:
            return "damaged"
        if self.finished:
            return "finished"
        if self.waiting_since:
            return "waiting"
        return "stalled" if now - self.last_at >= STALLED_AFTER else "running"

    def move_to(self, at: datetime) -> None:
        working = self.opened_at and not self.waiting_since and self.handed_in_ms is None
        if working and at - self.last_at > LEFT_OPEN_AFTER:
            self.left_open = True
        self.last_at = at

    def hold(self, step: str | None) -> None:
        """Start the clock on a step, or with None put it away."""
        if self.waiting_since:
            self.stop_waiting()
        self.step, self.opened_at = step, None if step is None else self.last_at
        self.left_open, self.handed_in_ms = False, None

    def held_ms(self) -> float | None:
        """How long the current step has been open, less any waiting."""
        if self.handed_in_ms is not None or self.opened_at is None:
            return self.handed_in_ms
        return ((self.waiting_since or self.last_at) - self.opened_at) / MILLISECOND

    def stop_waiting(self) -> float:
        """Go on, and say how long the wait was."""
        waited = max(self.last_at - (self.waiting_since or self.last_at), timedelta())
        if self.opened_at:
            self.opened_at += waited
        self.waiting_since = None
        self.waited_ms += waited / MILLISECOND
        return waited / MILLISECOND
