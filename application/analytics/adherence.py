"""Adherence, transitions and cost, pooled over any number of definitions."""

from collections import Counter

from msgspec import Struct

from waypost.projections.statistics.intervals import Interval, of_rate, rate
from waypost.projections.statistics.totals import StepTotals, Totals


class Spend(Struct, frozen=True):
    cost_usd: float | None
    duration_ms: float
    calls: int
    input_tokens: int
    output_tokens: int


class CostReport(Struct, frozen=True):
    """A cost that nobody reported is None, not zero."""

    total_cost_usd: float | None
    total_calls: int
    per_action_type: dict[str, Spend]


class Adherence(Struct, frozen=True):
    eligible: int
    followed: int
    adherence: float | None
    interval: Interval | None
    skip_rate: float | None
    never_shown: int
    action_counts: dict[str, int]
    transitions: dict[str, dict[str, int]]
    cost: CostReport


def pool(everything: list[Totals]) -> Adherence:
    eligible = sum(totals.eligible for totals in everything)
    followed = sum(totals.followed for totals in everything)
    steps: dict[str, list[StepTotals]] = {}
    paid: dict[str, list[StepTotals]] = {}
    for totals in everything:
        for name, step in totals.steps.items():
            steps.setdefault(name, []).append(step)
        for name, step in (*totals.steps.items(), *totals.refused_turns.items()):
            paid.setdefault(name, []).append(step)
    spends = {name: _spend(same) for name, same in paid.items() if any(s.done for s in same)}
    followers = {
        n: sum((Counter(s.followers) for s in same), Counter[str]()) for n, same in steps.items()
    }
    return Adherence(
        eligible,
        followed,
        rate(followed, eligible),
        of_rate(followed, eligible),
        skip_rate([step for same in steps.values() for step in same]),
        sum(totals.never_shown for totals in everything),
        {name: done for name, same in steps.items() if (done := sum(s.done for s in same))},
        {name: dict(counts) for name, counts in followers.items() if counts},
        CostReport(
            known_sum([spend.cost_usd for spend in spends.values()]),
            sum(spend.calls for spend in spends.values()),
            spends,
        ),
    )


def skip_rate(steps: list[StepTotals]) -> float | None:
    skipped = sum(step.skipped for step in steps)
    return rate(skipped, skipped + sum(step.done for step in steps))


def _spend(steps: list[StepTotals]) -> Spend:
    return Spend(
        known_sum([step.cost_usd for step in steps]),
        sum(step.time.total_ms + step.left_open_ms for step in steps),
        sum(step.done for step in steps),
        sum(step.input_tokens for step in steps),
        sum(step.output_tokens for step in steps),
    )


def known_sum(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return sum(known) if known else None
