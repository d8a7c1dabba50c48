"""A definition's totals turned into rates, quantiles and intervals."""

from datetime import date, datetime
from math import ceil
from typing import Any

from msgspec import Struct

from waypost.application.analytics.adherence import known_sum, skip_rate
from waypost.application.analytics.findings.rules import Case, Finding, findings
from waypost.application.analytics.results import Success, success_of
from waypost.domain.core.vocabulary import Kind
from waypost.projections.statistics.intervals import Interval, of_rate, rate
from waypost.projections.statistics.totals import StepTotals, Tally, Version


class Rates(Struct, frozen=True, kw_only=True):
    """Adherence and the skip rate, which are always reported together."""

    eligible: int
    followed: int
    adherence: float | None
    interval: Interval | None
    skip_rate: float | None


class StepStats(Rates, frozen=True):
    step: str
    runs: int
    done: int
    failed: int
    success_rate: float | None
    retries: int
    claimed: int
    observed: int
    verified: int
    skipped: int
    skip_reasons: dict[str, int]
    missing_context: dict[str, int]
    abandoned: int
    most_rounds: int
    rounds_to_fix: dict[int, int]
    """For each number of failures, how often the step then passed."""

    working_ms: float | None
    median_ms: float | None
    p95_ms: float | None
    left_open: int
    median_approval_ms: float | None
    median_wait_ms: float | None
    p95_wait_ms: float | None
    suggested_timeout_ms: int | None
    cost_usd: float | None
    priced: int
    """How many of the `done` steps reported a cost."""

    input_tokens: int | None
    output_tokens: int | None

    run_success_rate: float | None
    """How often runs that took this step succeeded. It is a correlation, not an effect."""


class DayStats(Rates, frozen=True):
    day: date
    done: int
    skipped: int


class RunRates(Success, frozen=True, kw_only=True):
    """`Rates`, for whole runs. A struct cannot have two bases."""

    eligible: int
    followed: int
    adherence: float | None
    interval: Interval | None
    skip_rate: float | None


class VersionStats(RunRates, frozen=True):
    version: int
    digest: str
    first_at: datetime
    runs: int
    completion_rate: float | None


class DefinitionStats(RunRates, frozen=True):
    definition: str
    kind: Kind
    runs: int
    outcomes: dict[str, int]
    completion_rate: float | None
    """The share of runs that finished and were not abandoned. None if `observed_only`."""

    never_shown: int
    refused: int
    working_ms: float | None
    cost_usd: float | None
    steps: list[StepStats]
    by_day: list[DayStats]
    by_version: list[VersionStats]
    findings: list[Finding]
    observed_only: bool
    """The runs followed no process, so adherence, skips and completion do not apply to them."""

    current_version: int | None
    """The version that the findings are about."""


def describe(case: Case) -> DefinitionStats:
    totals = case.totals
    busiest = sorted(totals.steps, key=lambda name: -totals.steps[name].done)
    names = dict.fromkeys([*case.outline.stages, *busiest])
    steps = [_step(name, totals.steps.get(name) or StepTotals()) for name in names]
    return DefinitionStats(
        totals.definition,
        totals.kind,
        totals.runs,
        {outcome: runs for outcome, runs in totals.outcomes.items() if runs},
        _completion_rate(case, totals.outcomes, totals.runs),
        totals.never_shown,
        totals.refused,
        known_sum([step.working_ms for step in steps]),
        known_sum([s.cost_usd for s in (*totals.steps.values(), *totals.refused_turns.values())]),
        steps,
        [_day(day, tally) for day, tally in sorted(totals.days.items())],
        [_version(case, digest, version) for digest, version in totals.versions.items()],
        findings(case),
        case.observed_only,
        current.number if (current := totals.versions.get(totals.digest)) else None,
        **success_of(totals.results),
        **rates(totals.eligible, totals.followed, skip_rate(list(totals.steps.values()))),
    )


def rates(eligible: int, followed: int, skipped: float | None) -> dict[str, Any]:
    return {
        "eligible": eligible,
        "followed": followed,
        "adherence": rate(followed, eligible),
        "interval": of_rate(followed, eligible),
        "skip_rate": skipped,
    }


def rates_of(tally: Tally) -> dict[str, Any]:
    return rates(tally.eligible, tally.followed, rate(tally.skipped, tally.skipped + tally.done))


def _step(name: str, step: StepTotals) -> StepStats:
    succeeded = step.outcomes.get("success", 0)
    return StepStats(
        step=name,
        runs=step.runs,
        done=step.done,
        failed=step.failed,
        success_rate=rate(step.done - step.failed, step.done),
        retries=step.retries,
        claimed=step.done - step.observed - step.verified,
        observed=step.observed,
        verified=step.verified,
        skipped=step.skipped,
        skip_reasons=step.skip_reasons,
        missing_context=step.missing,
        abandoned=step.abandoned,
        most_rounds=step.most_rounds,
        rounds_to_fix=dict(sorted(step.fixes.items())),
        working_ms=step.time.total_ms if step.time.count else None,
        median_ms=step.time.quantile(0.5),
        p95_ms=step.time.quantile(0.95),
        left_open=step.left_open,
        median_approval_ms=step.approvals.quantile(0.5),
        median_wait_ms=step.waits.quantile(0.5),
        p95_wait_ms=step.waits.quantile(0.95),
        suggested_timeout_ms=_timeout_for(step),
        cost_usd=step.cost_usd,
        priced=step.priced,
        input_tokens=step.input_tokens or None,
        output_tokens=step.output_tokens or None,
        run_success_rate=rate(succeeded, succeeded + step.outcomes.get("failure", 0)),
        **rates(step.eligible, step.followed, skip_rate([step])),
    )


def _day(ordinal: int, tally: Tally) -> DayStats:
    return DayStats(date.fromordinal(ordinal), tally.done, tally.skipped, **rates_of(tally))


def _version(case: Case, digest: str, version: Version) -> VersionStats:
    completed = _completion_rate(case, version.results.outcomes, version.runs)
    return VersionStats(
        version.number,
        digest,
        version.first_at,
        version.runs,
        completed,
        **rates_of(version.tally),
        **success_of(version.results),
    )


def _completion_rate(case: Case, outcomes: dict[str, int], runs: int) -> float | None:
    if case.observed_only:
        return None
    return rate(sum(outcomes.values()) - outcomes.get("abandoned", 0), runs)


def _timeout_for(step: StepTotals) -> int | None:
    """Twice the wait that 99% of tries stayed under, rounded up to 100 ms and at least 500."""
    slow = step.waits.quantile(0.99)
    return None if slow is None else max(500, ceil(slow / 50) * 100)
