"""The rows that come from projections, with the same statistics as `runs`, `stats` and `priors`."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import astuple

from waypost.application.analytics.definition_stats import describe
from waypost.application.analytics.export.rows import (
    AdherenceRow,
    PriorRow,
    RunRow,
    TransitionRow,
    VersionRow,
)
from waypost.application.analytics.findings.rules import Case
from waypost.application.analytics.results import Success, success_of
from waypost.application.analytics.statistics import last_run_under
from waypost.application.workspace import Workspace
from waypost.domain.core.definition import Outline
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import Cost
from waypost.domain.core.vocabulary import END, START
from waypost.projections.priors.backoff import Model
from waypost.projections.priors.projection import Priors
from waypost.projections.runs.summary import RunSummary
from waypost.projections.statistics.totals import Totals

MAX_STEPS_IN_FULL = 200
"""With more steps than this, only plausible next steps get a row, since all pairs are quadratic."""


def run_row(run: RunSummary, now: datetime) -> RunRow:
    return RunRow(
        run.run_id, run.definition, run.kind, run.digest, run.mode.value, run.task, run.actor,
        run.status(now), run.outcome, run.step, run.stopped_at if run.finished else None,
        run.started_at, run.last_at, run.version, run.done, run.skipped,
        run.eligible, run.followed, run.worked_ms, run.erased, run.outcome_by, run.redone,
        *astuple(run.cost or Cost()),
        *((run.draw.experiment, run.draw.arm) if run.draw else (None, None)),
    )  # fmt: skip


def adherence_row(workspace: Workspace, totals: Totals) -> AdherenceRow:
    stats = describe(Case(totals, last_run_under(workspace, totals)))
    low, high = stats.interval or (None, None)
    return AdherenceRow(
        stats.definition, stats.kind, stats.runs, stats.completion_rate, stats.eligible,
        stats.followed, stats.adherence, low, high, stats.skip_rate, stats.never_shown,
        stats.refused,
    )  # fmt: skip


def version_rows(totals: Totals) -> Iterator[VersionRow]:
    for digest, version in totals.versions.items():
        of = Success(**success_of(version.results))
        low, high = of.success_interval or (None, None)
        yield VersionRow(
            totals.definition, version.number, digest, version.first_at, version.runs,
            of.success_rate, low, high, of.outcome_sources.get("agent", 0), of.unknown_outcomes,
            of.rework_rate, of.median_ms, of.cost, of.cost_per_success, of.tokens,
        )  # fmt: skip


def transition_rows(totals: Totals) -> Iterator[TransitionRow]:
    name = totals.definition
    yield from (TransitionRow(name, None, to, n) for to, n in totals.first_steps.items())
    for step, its in totals.steps.items():
        yield from (TransitionRow(name, step, to, n) for to, n in its.followers.items())
    yield from (TransitionRow(name, step, END, n) for step, n in totals.last_steps.items() if n)


def prior_rows(workspace: Workspace, priors: Priors, totals: Totals) -> Iterator[PriorRow]:
    """Yield the priors for the start, and after each step that was done or is in the definition."""
    name, outline = totals.definition, _outline(workspace, totals)
    model = priors.models.get(name) or Model()
    known = {END, *outline.stages, *model.root.plain}
    for context in dict.fromkeys([START, *outline.stages, *model.root.longer]):
        if len(known) <= MAX_STEPS_IN_FULL:
            ranked = priors.after(name, outline, [context])
        else:
            ranked = model.predict([context], len(known), outline.suggested.get(context, ()))
        for prior in ranked:
            yield PriorRow(
                name, context or None, prior.action, prior.probability, *prior.interval,
                prior.observations, prior.out_of,
            )  # fmt: skip


def _outline(workspace: Workspace, totals: Totals) -> Outline:
    """The outline from the file, or else from the version that last ran, as `priors` does."""
    try:
        on_disk = workspace.library.get(totals.definition)
        return (on_disk or workspace.pinned.get(totals.digest)).outline
    except DamagedRun:
        return Outline({}, {})
