"""An export's totals for whole definitions, read from the saved projections."""

from copy import deepcopy
from typing import NamedTuple

from waypost.application.eventstore.saved_table import rows_of
from waypost.application.workspace import Workspace
from waypost.projections.priors.projection import Priors
from waypost.projections.runs.overview import Overview
from waypost.projections.statistics.totals import Totals


class Standing(NamedTuple):
    position: int
    totals: list[Totals]
    priors: Priors
    warnings: list[str]


def saved_standing(workspace: Workspace) -> Standing:
    """Copy both projections as of the same event, even if a server saves one meanwhile."""
    overview, priors = workspace.overview, workspace.priors

    def copy_totals(saved: Overview) -> Standing:
        totals = [eras.whole() for eras in rows_of(saved.totals).values()]
        return Standing(overview.position, totals, Priors(), list(rows_of(saved.damage).values()))

    def copy_models(saved: Priors) -> int:
        for name, model in rows_of(saved.models).items():
            standing.priors.models[name] = deepcopy(model)
        return priors.position

    while True:
        standing = overview.read(copy_totals)
        if priors.read(copy_models, until=standing.position) == standing.position:
            return standing
