"""The figures at the top of a page, for the runs that followed a process."""

from typing import NamedTuple

from waypost.application.analytics.adherence import known_sum
from waypost.application.analytics.definition_stats import DefinitionStats, Rates, rates_of
from waypost.projections.statistics.totals import Tally


class Headline(NamedTuple):
    observed_only: bool
    """No run followed a process, so the figures cover the observed runs."""

    left_out: int
    rates: Rates
    runs: int
    succeeded: int
    judged: int
    """How many runs have a known outcome."""

    skipped: int
    done: int
    failed: int
    with_results: int
    """Steps done in definitions that record failures. Imported history may record none."""

    verified: int
    priced: int
    working_ms: float | None
    cost_usd: float | None


def headline(listed: list[DefinitionStats]) -> Headline:
    processes = [stats for stats in listed if not stats.observed_only]
    every = processes or listed
    steps = [step for stats in every for step in stats.steps]
    tally = Tally(
        sum(stats.eligible for stats in every),
        sum(stats.followed for stats in every),
        sum(step.done for step in steps),
        sum(step.skipped for step in steps),
    )
    return Headline(
        not processes,
        sum(stats.runs for stats in listed) - sum(stats.runs for stats in every),
        Rates(**rates_of(tally)),
        sum(stats.runs for stats in every),
        sum(stats.outcomes.get("success", 0) for stats in every),
        sum(n for stats in every for end, n in stats.outcomes.items() if end != "unknown"),
        tally.skipped,
        tally.done,
        sum(step.failed for step in steps),
        sum(s.done for stats in every if any(s.failed for s in stats.steps) for s in stats.steps),
        sum(step.verified for step in steps),
        sum(step.priced for step in steps),
        known_sum([stats.working_ms for stats in every]),
        known_sum([stats.cost_usd for stats in every]),
    )
