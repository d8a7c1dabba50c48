"""Learning a catalog from a definition's runs."""

from heapq import nsmallest

from waypost.application.analytics.forecasts import definition_named
from waypost.application.analytics.statistics import Statistics
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Refused
from waypost.domain.guided.catalog import ActionType, Catalog
from waypost.projections.statistics.totals import OTHER, StepTotals

MIN_SHARE = 0.05
MAX_SUGGESTED = 5


def learned_catalog(workspace: Workspace, name: str) -> Catalog:
    """Build the catalog, commonest steps first. An existing catalog's descriptions are kept."""
    written = definition_named(workspace, name)
    totals = Statistics(workspace).totals(name)[0]
    done = {step: seen for step, seen in totals.steps.items() if seen.done and step != OTHER}
    if not done:
        raise Refused("Nothing to learn", f"No run of '{name}' has taken a step yet.")
    kept = written.types if isinstance(written, Catalog) else {}
    names = nsmallest(workspace.limits.steps, done, key=lambda step: (-done[step].done, step))
    listed = set(names)
    types = {
        step: ActionType(
            step,
            kept[step].description if step in kept else "",
            [follower for follower in _usual_after(done[step]) if follower in listed],
            kept[step].tools if step in kept else [],
        )
        for step in names
    }
    return Catalog(
        kind="catalog",
        name=name if isinstance(written, Catalog) else f"{name}-learned",
        description=written.description or f"Learned from {totals.runs:,} runs of {name}.",
        mode=written.mode,
        learn=isinstance(written, Catalog) and written.learn,
        action_types=(*types.values(), *(each for each in kept.values() if each.name not in types)),
    )


def _usual_after(step: StepTotals) -> list[str]:
    counts = step.followers
    commonest = nsmallest(MAX_SUGGESTED, counts, key=lambda name: (-counts[name], name))
    return [name for name in commonest if counts[name] >= MIN_SHARE * step.done]
