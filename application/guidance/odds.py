"""The priors for a guided run's next step."""

from msgspec.structs import replace

from waypost.application.workspace import Workspace
from waypost.domain.core.vocabulary import as_context
from waypost.domain.guided.catalog import Catalog
from waypost.domain.guided.commands import Odds, Report
from waypost.projections.priors.projection import Priors, Trail
from waypost.projections.runs.overview import Overview
from waypost.projections.statistics.totals import OTHER

LIKELIEST = 5
MAX_ODDS = 20


def odds_at_start(workspace: Workspace, catalog: Catalog) -> tuple[Odds, ...]:
    odds = workspace.priors.read(lambda priors: _odds(priors, catalog, Trail(catalog.name)))
    return workspace.overview.read(lambda overview: _with_outcomes(overview, catalog, odds))


def odds_after(
    workspace: Workspace, catalog: Catalog, run_id: str, report: Report
) -> tuple[Odds, ...]:
    """Return the odds that will apply after the step that is about to be recorded."""
    step, context = report.action_type, as_context(report.action_type, report.result)

    def query(priors: Priors) -> list[Odds]:
        trail = priors.trails.get(run_id)
        return _odds(priors, catalog, trail.extended(step, context)) if trail else []

    # The log is read only for a run that another process started.
    odds = workspace.priors.read(query, poll=False) or workspace.priors.read(query)
    return workspace.overview.read(lambda runs: _with_outcomes(runs, catalog, odds), poll=False)


def _odds(priors: Priors, catalog: Catalog, trail: Trail) -> list[Odds]:
    """The likeliest steps, and the suggested ones however unlikely."""
    suggested = catalog.outline.suggested.get(trail.recent[-1], ())
    followers = priors.followers(trail)
    ranked = priors.next_on(trail, catalog.outline)
    wanted = set(suggested)
    return [
        Odds(
            prior.action,
            round(prior.probability, 4),
            (round(prior.interval[0], 4), round(prior.interval[1], 4)),
            prior.observations,
            prior.out_of,
            followers.get(prior.action, 0),
        )
        for rank, prior in enumerate(ranked)
        if (rank < LIKELIEST or prior.action in wanted) and prior.action != OTHER
    ][:MAX_ODDS]


def _with_outcomes(overview: Overview, catalog: Catalog, odds: list[Odds]) -> tuple[Odds, ...]:
    eras = overview.totals.get(catalog.name)
    parts = (eras.current, eras.others) if eras else ()

    def counted(each: Odds) -> Odds:
        outcomes = [step.outcomes for part in parts if (step := part.steps.get(each.action))]
        if not any(outcomes):
            return each
        succeeded = sum(counts.get("success", 0) for counts in outcomes)
        judged = succeeded + sum(counts.get("failure", 0) for counts in outcomes)
        return replace(each, succeeded=succeeded, judged=judged)

    return tuple(map(counted, odds))
