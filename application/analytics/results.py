"""Success rates of a set of runs, the sources of their outcomes, and their time and cost."""

from typing import Any

from msgspec import Struct

from waypost.projections.statistics.intervals import Interval, of_rate, rate
from waypost.projections.statistics.results import Results

NO_PROOF = (
    "A difference between versions is no proof, since the work may have changed too. "
    "`waypost experiment start` tests an edit fairly."
)


class Success(Struct, frozen=True, kw_only=True):
    """Figures for finished runs. An unknown figure is None, never zero."""

    success_rate: float | None
    """The share of runs with a known outcome that succeeded. An abandoned run is a failure."""

    success_interval: Interval | None
    outcome_sources: dict[str, int]
    """How many outcomes were set by the `agent`, the `rules`, a `command` or a `person`."""

    unknown_outcomes: int
    rework_rate: float | None
    """The share of steps done that had been done before in their run."""

    median_ms: float | None
    """The median working time of a run."""

    cost: float | None
    """Dollars per run, among the `priced_runs`."""

    priced_runs: int
    cost_per_success: float | None
    tokens: int | None
    """Tokens per run, among the runs that reported any."""

    tokens_per_success: int | None


def success_of(results: Results) -> dict[str, Any]:
    """The fields of a `Success`."""
    unknown, succeeded = results.outcomes.get("unknown", 0), results.outcomes.get("success", 0)
    known = sum(results.outcomes.values()) - unknown

    def dollars(runs: int) -> float | None:
        return round(results.usd / runs, 8) if runs else None

    def tokens(runs: int) -> int | None:
        return round(results.tokens / runs) if runs else None

    return {
        "success_rate": rate(succeeded, known),
        "success_interval": of_rate(succeeded, known),
        "outcome_sources": {source: runs for source, runs in results.sources.items() if runs},
        "unknown_outcomes": unknown,
        "rework_rate": rate(results.redone, results.done),
        "median_ms": results.time.quantile(0.5),
        "cost": dollars(results.priced),
        "priced_runs": results.priced,
        "cost_per_success": dollars(results.priced_successes),
        "tokens": tokens(results.metered),
        "tokens_per_success": tokens(results.metered_successes),
    }
