"""Forecasts of which step usually comes next."""

from collections.abc import Sequence

from msgspec import Struct

from waypost.application.analytics.statistics import unknown_definition
from waypost.application.workspace import Workspace
from waypost.domain.core.definition import Definition
from waypost.domain.core.run import Run
from waypost.domain.core.vocabulary import END, Mode
from waypost.projections.priors.backoff import Prior
from waypost.projections.priors.projection import Priors

ENOUGH = 5
"""The fewest observations needed before a reply contradicts the written order."""


class Forecast(Struct, frozen=True):
    definition: str
    after: list[str]
    next: list[Prior]
    warnings: list[str]


def forecast(workspace: Workspace, definition: str, after: Sequence[str] = ()) -> Forecast:
    """Return each step's probability of following the steps `after`, or of coming first."""
    outline = definition_named(workspace, definition).outline
    ranked = workspace.priors.read(lambda priors: priors.after(definition, outline, after))
    known = {prior.action for prior in ranked}
    warnings = [
        f"'{step}' is not a known step of '{definition}', so it tells the model nothing."
        for step in after
        if step.removesuffix(":failed") not in known
    ]
    return Forecast(definition, list(after), ranked, warnings)


def definition_named(workspace: Workspace, definition: str) -> Definition:
    """Return the definition from its file, or else the version that last ran."""
    if found := workspace.library.get(definition):
        return found
    if eras := workspace.overview.read(lambda overview: overview.totals.get(definition)):
        return workspace.pinned.get(eras.current.digest)
    raise unknown_definition(workspace, definition)


def dissent(workspace: Workspace, run_id: str, run: Run) -> str | None:
    """Return a sentence if the priors clearly disagree with the step being handed out."""
    if run.mode is Mode.OBSERVE or run.step is None:
        return None
    outline, step = run.definition.outline, run.step

    def rank(priors: Priors) -> list[Prior]:
        """Rank the next steps, but only if a rival step is frequent enough, which is rare."""
        trail = priors.trails.get(run_id)
        seen = priors.followers(trail) if trail else {}
        contested = any(times >= ENOUGH for other, times in seen.items() if other != step)
        return priors.next_in(run_id, outline, top=3) if contested else []

    ranked = workspace.priors.read(rank, poll=False)
    if not ranked or ranked[0].action == run.step or ranked[0].observations < ENOUGH:
        return None
    usual = ranked[0]
    written = next((prior.probability for prior in ranked if prior.action == run.step), 0.0)
    if usual.interval[0] <= written:
        return None
    did = "ended here" if usual.action == END else f"did '{usual.action}' next"
    return (
        f"At this point earlier runs {did} {usual.observations} times out of {usual.out_of}, "
        f"rather than doing '{run.step}'."
    )
