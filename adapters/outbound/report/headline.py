"""The figures at the top of the page, over the runs that were on a process."""

from typing import NamedTuple

from waypost.application.analytics.adherence import known_sum
from waypost.application.analytics.definition_stats import Rates, rates_of
from waypost.application.analytics.report.contents import Report
from waypost.projections.statistics.totals import Tally


class Headline(NamedTuple):
    observed_only: bool
    """No run was on a process, so the figures are of those that were observed."""

    left_out: int
    rates: Rates
    runs: int
    completed: int
    skipped: int
    done: int
    failed: int
    verified: int
    priced: int
    working_ms: float | None
    cost_usd: float | None


def headline(report: Report) -> Headline:
    listed = [chapter.stats for chapter in report.chapters]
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
        sum(n for stats in every for end, n in stats.outcomes.items() if end != "abandoned"),
        tally.skipped,
        tally.done,
        sum(step.failed for step in steps),
        sum(step.verified for step in steps),
        sum(step.priced for step in steps),
        known_sum([stats.working_ms for stats in every]),
        known_sum([stats.cost_usd for stats in every]),
    )
