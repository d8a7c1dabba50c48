"""Adherence, time and cost, for a run, a definition or all of them."""

from collections import Counter
from copy import deepcopy

from msgspec import Struct

from waypost.application.workspace import Workspace
from waypost.domain.errors import DamagedRun, NotFound
from waypost.domain.vocabulary import Kind
from waypost.projections.intervals import Interval, of_rate, rate
from waypost.projections.story import tell
from waypost.projections.totals import StepTotals, Totals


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


class StepStats(Struct, frozen=True):
    step: str
    done: int
    failed: int
    success_rate: float | None
    retries: int
    claimed: int
    observed: int
    verified: int
    skipped: int
    skip_rate: float | None
    abandoned: int
    eligible: int
    followed: int
    adherence: float | None
    interval: Interval | None
    median_ms: float | None
    p95_ms: float | None
    median_wait_ms: float | None
    p95_wait_ms: float | None
    suggested_timeout_ms: int | None
    cost_usd: float | None
    run_success_rate: float | None
    """How often runs that took this step succeeded. It is a correlation, not an effect."""


class DefinitionStats(Struct, frozen=True):
    definition: str
    kind: Kind
    runs: int
    outcomes: dict[str, int]
    completion_rate: float | None
    """The share of runs that finished and were not abandoned."""

    eligible: int
    followed: int
    adherence: float | None
    interval: Interval | None
    skip_rate: float | None
    never_shown: int
    refused: int
    steps: list[StepStats]


class Stats(Struct, frozen=True):
    definitions: list[DefinitionStats]
    warnings: list[str]


class Statistics:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def stats(self, definition: str | None = None) -> Stats:
        described = [describe(totals, self._order(totals)) for totals in self.totals(definition)]
        return Stats(described, list(self._workspace.overview.rows(lambda o: o.damage).values()))

    def adherence(self, run_id: str | None = None, definition: str | None = None) -> Adherence:
        if not run_id:
            return pool(self.totals(definition))
        runs = self._workspace.runs
        story = tell(runs.history(runs.resolve(run_id))[1])
        return pool([story.totals] if story else [])

    def totals(self, definition: str | None = None) -> list[Totals]:
        """Copies, by name. A definition that is on disk but has no runs yet has empty totals."""
        overview = self._workspace.overview
        everything = overview.read(lambda _: deepcopy(overview.rows(lambda o: o.totals)))
        if not definition:
            return [everything[name] for name in sorted(everything)]
        if definition in everything:
            return [everything[definition]]
        if found := self._workspace.library.get(definition):
            return [Totals(found.name, found.kind, "")]
        raise unknown_definition(self._workspace, definition)

    def _order(self, totals: Totals) -> list[str]:
        try:
            return list(self._workspace.runs.pins.get(totals.digest).outline.stages)
        except DamagedRun:
            return []


def unknown_definition(workspace: Workspace, name: str) -> NotFound:
    known = {*workspace.overview.rows(lambda o: o.totals), *workspace.library.survey().found}
    return NotFound(
        "Unknown definition",
        f"No definition is named '{name}'. Known: {', '.join(sorted(known)[:50]) or 'none'}.",
    )


def describe(totals: Totals, order: list[str]) -> DefinitionStats:
    outcomes = {outcome: runs for outcome, runs in totals.outcomes.items() if runs}
    names = dict.fromkeys([*order, *sorted(totals.steps, key=lambda n: -totals.steps[n].done)])
    return DefinitionStats(
        totals.definition,
        totals.kind,
        totals.runs,
        outcomes,
        rate(sum(outcomes.values()) - outcomes.get("abandoned", 0), totals.runs),
        totals.eligible,
        totals.followed,
        rate(totals.followed, totals.eligible),
        of_rate(totals.followed, totals.eligible),
        _skip_rate(list(totals.steps.values())),
        totals.never_shown,
        totals.refused,
        [_describe_step(name, totals.steps.get(name) or StepTotals()) for name in names],
    )


def pool(everything: list[Totals]) -> Adherence:
    eligible = sum(totals.eligible for totals in everything)
    followed = sum(totals.followed for totals in everything)
    steps: dict[str, list[StepTotals]] = {}
    for totals in everything:
        for name, step in totals.steps.items():
            steps.setdefault(name, []).append(step)
    spends = {name: _spend(same) for name, same in steps.items() if any(s.done for s in same)}
    followers = {
        n: sum((Counter(s.followers) for s in same), Counter[str]()) for n, same in steps.items()
    }
    return Adherence(
        eligible,
        followed,
        rate(followed, eligible),
        of_rate(followed, eligible),
        _skip_rate([step for same in steps.values() for step in same]),
        sum(totals.never_shown for totals in everything),
        {name: spend.calls for name, spend in spends.items()},
        {name: dict(counts) for name, counts in followers.items() if counts},
        CostReport(
            _known_sum([spend.cost_usd for spend in spends.values()]),
            sum(spend.calls for spend in spends.values()),
            spends,
        ),
    )


def _describe_step(name: str, step: StepTotals) -> StepStats:
    succeeded = step.outcomes.get("success", 0)
    return StepStats(
        name,
        step.done,
        step.failed,
        rate(step.done - step.failed, step.done),
        step.retries,
        step.done - step.observed - step.verified,
        step.observed,
        step.verified,
        step.skipped,
        _skip_rate([step]),
        step.abandoned,
        step.eligible,
        step.followed,
        rate(step.followed, step.eligible),
        of_rate(step.followed, step.eligible),
        step.time.quantile(0.5),
        step.time.quantile(0.95),
        step.waits.quantile(0.5),
        step.waits.quantile(0.95),
        _timeout_for(step),
        step.cost_usd,
        rate(succeeded, succeeded + step.outcomes.get("failure", 0)),
    )


def _timeout_for(step: StepTotals) -> int | None:
    """Twice the wait that 99% of tries stayed under, rounded up to 100 ms and at least 500."""
    slow = step.waits.quantile(0.99)
    return None if slow is None else max(500, -int(-2 * slow // 100) * 100)


def _skip_rate(steps: list[StepTotals]) -> float | None:
    skipped = sum(step.skipped for step in steps)
    return rate(skipped, skipped + sum(step.done for step in steps))


def _spend(steps: list[StepTotals]) -> Spend:
    return Spend(
        _known_sum([step.cost_usd for step in steps]),
        sum(step.time.total_ms for step in steps),
        sum(step.done for step in steps),
        sum(step.input_tokens for step in steps),
        sum(step.output_tokens for step in steps),
    )


def _known_sum(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return sum(known) if known else None
