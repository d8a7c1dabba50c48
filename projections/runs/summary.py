"""The summary of one run, as the listing keeps it."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import field

from waypost.domain.core.events import Cost, Draw
from waypost.domain.core.vocabulary import Kind, Mode, Outcome, Source
from waypost.projections.runs.visits import Visits
from waypost.projections.statistics.habits import Work
from waypost.projections.tables import Row

Status = Literal["running", "waiting", "stalled", "finished", "damaged"]

STALLED_AFTER = timedelta(days=1)

MAX_TASK = 2_000
"""How many characters of a task the listing keeps, since every run has a row in it."""


def listed_task(task: str) -> str:
    return task if len(task) <= MAX_TASK else task[:MAX_TASK] + "…"


class RunSummary(Row):
    run_id: str
    kind: Kind
    definition: str
    digest: str
    mode: Mode
    task: str
    actor: str
    started_at: datetime
    visits: Visits
    version: int = 1
    finished: bool = False
    outcome: Outcome | None = None
    last_step: str | None = None
    stopped_at: str | None = None
    """The current step, or else the last one done, when the run finished."""
    eligible: int = 0
    followed: int = 0
    took: dict[str, int] = field(default_factory=dict)
    """For each step, the most times that the run did one instance of it."""
    done: int = 0
    skipped: int = 0
    worked_ms: float = 0.0
    erased: bool = False
    damaged: bool = False
    timed: bool = False
    """Whether it has ever set a timer."""
    waits: tuple[str, ...] = ()
    """The instances at which it waits for a person."""
    led_to: dict[str, int] = field(default_factory=dict)
    """The recommended steps that the run took and has not finished yet, with a count of each."""
    strayed_to: str | None = None
    """Where its latest departure led, until a step is done."""
    counted_at: tuple[str, bool] | None = None
    """The run's `standing` when the totals last counted it."""
    era: int = 0
    outcome_by: Source | None = None
    judging: bool = False
    """Its outcome command has yet to end."""
    ended_at: datetime | None = None
    redone: int = 0
    """How many of the `done` steps repeated an instance."""
    cost: Cost | None = None
    began_on: tuple[str, str | None] | None = None
    """The tree and the commit at which the run started."""
    ended_on: tuple[str, str | None] | None = None
    draw: Draw | None = None
    place: int = -1
    """The run's index in its experiment. A retry resets it, since only the first outcome counts."""
    work: Work | None = None
    """Only an imported run has any."""

    @property
    def step(self) -> str | None:
        return self.visits.current_step

    @property
    def waiting_for(self) -> str | None:
        return self.visits.waiting_for

    @property
    def last_at(self) -> datetime:
        return self.visits.last_at

    @property
    def standing(self) -> tuple[str, bool] | None:
        """The step at which the run would count as stalled, and whether that step is still open."""
        if self.finished:
            return None
        in_hand = ""
        for visit in self.visits.open.values():
            if visit.waiting_since:
                return None
            in_hand = in_hand or visit.step
        step = in_hand or self.last_step
        return (step, bool(in_hand)) if step else None

    def status(self, now: datetime) -> Status:
        if self.damaged:
            return "damaged"
        if self.finished:
            return "finished"
        if self.waiting_for is not None:
            return "waiting"
        return "stalled" if now - self.last_at >= STALLED_AFTER else "running"
