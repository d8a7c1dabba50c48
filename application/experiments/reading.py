"""What an experiment shows so far."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from waypost.application.analytics.results import Success, success_of
from waypost.application.wording import percent, several
from waypost.domain.core.events import Arm
from waypost.projections.statistics.betting import Betting, Verdict
from waypost.projections.statistics.intervals import Interval, of_rate, rate
from waypost.projections.statistics.trials import VARIANT, Trial


class ArmReading(Success, frozen=True):
    """One arm's figures. Success covers the counted `runs`. Time and cost cover all finished
    runs."""

    name: Arm
    digest: str
    runs: int
    started: int


class Point(Struct, frozen=True):
    runs: int
    difference: float | None
    interval: Interval


class Reading(Struct, frozen=True, kw_only=True):
    playbook: str
    number: int
    started_at: datetime
    stopped_at: datetime | None
    adopted: bool
    variant_file: str
    arms: list[ArmReading]
    difference: float | None
    """The variant's success rate minus the current playbook's."""

    interval: Interval
    verdict: Verdict
    runs_needed: int | None
    waiting_on: str | None
    """The earliest run whose outcome is unknown. No later one counts yet."""

    settle_seconds: float
    listed_runs: int
    """How many runs came from a task list."""

    warnings: list[str]

    @property
    def state(self) -> str:
        return "adopted" if self.adopted else "stopped" if self.stopped_at else "under way"

    @property
    def sentence(self) -> str:
        caveat = " That holds for these tasks, and other work may differ." * bool(self.listed_runs)
        return self._finding() + caveat

    def _finding(self) -> str:
        current, variant = self.arms
        low, high = (f"{round(100 * end) or round(100 * end, 2):+g}" for end in self.interval)
        rates = f"{percent(variant.success_rate)} against {percent(current.success_rate)}"
        span = f"between {low} and {high} points"
        if self.verdict != "undecided":
            return f"The variant is {self.verdict}: it succeeds in {rates}, a difference of {span}."
        counted = several(current.runs + variant.runs, "run")
        if self.runs_needed:
            ahead = f"If the rates hold, a verdict takes roughly {self.runs_needed:,} more."
        else:
            ahead = "A difference of 30 points takes about 90 runs, and one of 10 about 700."
        return f"Undecided after {counted}: the difference lies {span}. {ahead}"


def arm_reading(name: Arm, digest: str, trial: Trial, betting: Betting) -> ArmReading:
    is_variant = name == "variant"
    runs, successes = betting.runs[is_variant], betting.successes[is_variant]
    counted: dict[str, Any] = {
        "success_rate": rate(successes, runs),
        "success_interval": of_rate(successes, runs),
    }
    started = sum(bool(run & VARIANT) == is_variant for run in trial.runs)
    return ArmReading(name, digest, runs, started, **success_of(trial.arms[name]) | counted)
