"""The outcomes, time and cost of a set of runs: those of a definition, a version or an arm."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import field

from waypost.projections.statistics.durations import Durations
from waypost.projections.tables import Row

if TYPE_CHECKING:
    from waypost.projections.runs.summary import RunSummary


class Results(Row):
    outcomes: dict[str, int] = field(default_factory=dict)
    """Finished runs by outcome, "unknown" among them."""

    sources: dict[str, int] = field(default_factory=dict)
    """Known outcomes, by who gave them."""

    done: int = 0
    redone: int = 0
    time: Durations = field(default_factory=Durations)
    """Each run's working time, where any was measured."""

    usd: float = 0.0
    priced: int = 0
    priced_successes: int = 0
    tokens: int = 0
    metered: int = 0
    """How many runs `tokens` covers."""

    metered_successes: int = 0

    def add(self, run: RunSummary, times: int) -> None:
        """Count a finished run. With `times=-1`, remove it."""
        outcome, successes = run.outcome or "unknown", times * (run.outcome == "success")
        self.outcomes[outcome] = self.outcomes.get(outcome, 0) + times
        if run.outcome_by:
            self.sources[run.outcome_by] = self.sources.get(run.outcome_by, 0) + times
        self.done += times * run.done
        self.redone += times * run.redone
        if run.worked_ms:
            self.time.add(run.worked_ms, times)
        if (cost := run.cost) and cost.usd is not None:
            self.usd += times * cost.usd
            self.priced += times
            self.priced_successes += successes
        if cost and (cost.input_tokens, cost.output_tokens) != (None, None):
            self.tokens += times * ((cost.input_tokens or 0) + (cost.output_tokens or 0))
            self.metered += times
            self.metered_successes += successes
