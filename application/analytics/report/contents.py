"""The data that the report and the console show for one definition."""

from msgspec import Struct

from waypost.application.analytics.definition_stats import DefinitionStats, describe
from waypost.application.analytics.findings.rules import Case
from waypost.application.analytics.report.routes import Routes, routes
from waypost.application.analytics.report.trend import Trend, trend
from waypost.application.runs.search import Search, latest
from waypost.application.workspace import Workspace
from waypost.domain.core.vocabulary import START, Result, as_context
from waypost.projections.priors.backoff import Prior
from waypost.projections.statistics.totals import StepTotals

LIKELIEST = 3


class Fork(Struct, frozen=True):
    """What usually follows a step."""

    after: str
    result: Result
    next: list[Prior]

    @property
    def doubt(self) -> float:
        """About how many runs did not take the likeliest way from here."""
        return self.next[0].out_of * (1 - self.next[0].probability)


class Chapter(Struct, frozen=True):
    stats: DefinitionStats
    description: str
    stages: dict[str, str]
    routes: Routes
    trend: Trend
    forks: list[Fork]
    """Sorted with the least predictable first."""

    failures: dict[str, int]
    """The runs that failed, by digest."""

    is_edited: bool
    """Whether the definition's file differs from the version that last ran."""


def chapter(workspace: Workspace, case: Case) -> Chapter:
    stats, taken, name = describe(case), routes(case), case.totals.definition
    on_disk = workspace.library.get(name)
    return Chapter(
        stats,
        case.definition.description if case.definition else "",
        case.outline.stages,
        taken,
        trend(stats, case.changes, lambda most: latest(workspace, Search(definition=name), most)),
        _forks(workspace, case, taken.steps),
        {d: v.results.outcomes.get("failure", 0) for d, v in case.totals.versions.items()},
        bool(on_disk and case.totals.runs and on_disk.digest != case.totals.digest),
    )


def _forks(workspace: Workspace, case: Case, steps: list[str]) -> list[Fork]:
    def fork(step: str, result: Result) -> Fork:
        after = [as_context(step, result)]
        name, outline = case.totals.definition, case.outline
        ranked = workspace.priors.read(lambda priors: priors.after(name, outline, after))
        seen = [prior for prior in ranked if prior.observations or prior.probability >= 0.1]
        return Fork(step, result, seen[:LIKELIEST])

    forks = [fork(START, "passed")]
    for name in steps:
        step = case.totals.steps.get(name) or StepTotals()
        forks += [fork(name, "passed")] if step.done > step.failed else []
        forks += [fork(name, "failed")] if step.failed else []
    return sorted(
        (each for each in forks if each.next and each.next[0].out_of), key=lambda each: -each.doubt
    )
