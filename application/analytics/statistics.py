"""Adherence, time, cost and findings, read from the saved totals and never from the whole log."""

from collections import Counter
from collections.abc import Iterator
from copy import copy, deepcopy
from datetime import datetime

from msgspec import Struct

from waypost.application.analytics.adherence import Adherence, pool
from waypost.application.analytics.definition_stats import DefinitionStats, describe
from waypost.application.analytics.findings.rules import Case
from waypost.application.eventstore.saved_table import rows_between
from waypost.application.workspace import Workspace
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import DamagedRun, NotFound
from waypost.domain.core.vocabulary import END, Mode
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.story import tell
from waypost.projections.runs.summary import STALLED_AFTER
from waypost.projections.runs.visits import MILLISECOND
from waypost.projections.runs.waits import Wait, tags_of
from waypost.projections.statistics.edits import Edits
from waypost.projections.statistics.eras import Eras
from waypost.projections.statistics.totals import Totals

MAX_WAITS = 25
"""How many of the oldest open waits a finding considers."""


class Stats(Struct, frozen=True):
    definitions: list[DefinitionStats]
    warnings: list[str]


class Statistics:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def stats(self, definition: str | None = None, since: datetime | None = None) -> Stats:
        """The statistics. With `since`, they are folded again from runs that started since."""
        return Stats([describe(case) for case in self.cases(definition, since)], self.warnings())

    def adherence(self, run_id: str | None = None, definition: str | None = None) -> Adherence:
        if not run_id:
            return pool(self.totals(definition))
        runs = self._workspace.runs
        story = tell(runs.events(runs.resolve(run_id)))
        return pool([story.totals] if story else [])

    def totals(self, definition: str | None = None) -> list[Totals]:
        """Return copies of the totals, by name. A definition with no runs yet has empty totals."""
        return [eras.whole() for eras in self._eras(definition)]

    def cases(self, definition: str | None = None, since: datetime | None = None) -> list[Case]:
        everything = self._eras(definition)
        return [
            self._case(eras, since)
            for eras in (self._since(since, everything) if since else everything)
        ]

    def warnings(self) -> list[str]:
        return list(self._workspace.overview.rows(lambda o: o.damage).values())

    def _eras(self, definition: str | None) -> list[Eras]:
        overview = self._workspace.overview
        if not definition:
            everything = overview.read(lambda _: deepcopy(overview.rows(lambda o: o.totals)))
            return [everything[name] for name in sorted(everything)]
        if eras := overview.read(lambda o: deepcopy(o.totals.get(definition))):
            return [eras]
        if found := self._workspace.library.get(definition):
            return [Eras.of(found.name, found.kind, "")]
        raise unknown_definition(self._workspace, definition)

    def _since(self, since: datetime, everything: list[Eras]) -> Iterator[Eras]:
        """Fold the runs that started since a time. Versions keep their numbers and dates."""
        workspace, recent = self._workspace, Overview()
        names = {eras.current.definition for eras in everything}
        runs = workspace.overview.rows(lambda overview: overview.runs).values()
        for run in sorted(runs, key=lambda run: run.started_at):
            if run.started_at >= since and run.definition in names and not run.damaged:
                for record in workspace.runs.events(run.run_id):
                    recent.fold([record])  # one at a time, as their notes may be long
        for whole in (eras.whole() for eras in everything):
            eras = recent.totals.get(whole.definition) or Eras.of(whole.definition, whole.kind, "")
            for digest, version in (*eras.current.versions.items(), *eras.others.versions.items()):
                first = whole.versions.get(digest, version)
                version.number, version.first_at = first.number, first.first_at
            yield eras

    def _case(self, eras: Eras, since: datetime | None) -> Case:
        workspace, totals = self._workspace, eras.whole()
        name, now = totals.definition, workspace.clock()
        definition = last_run_under(workspace, totals)

        def history(overview: Overview) -> tuple[list[Wait], Edits | None]:
            oldest = rows_between(overview.waits, *tags_of(name), MAX_WAITS)
            return oldest, copy(overview.edits.get(name))

        waits, edits = workspace.overview.read(history)
        return Case(
            totals,
            definition,
            self._stalled(eras.current, definition, since),
            eras.current if eras.others.runs else None,
            [
                (wait.step, (now - wait.since) / MILLISECOND)
                for wait in waits
                if wait.why != "paused"
            ],
            edits.changes if edits else [],
            bool(edits and edits.mode is Mode.ENFORCE),
        )

    def _stalled(
        self, totals: Totals, definition: Definition | None, since: datetime | None
    ) -> Counter[str]:
        """Count stalled runs by step, as all open runs minus the few that have moved today.

        A run that rests at a step where it may end, as a conversation does, has not stalled.
        """
        suggested = definition.outline.suggested if definition else {}
        may_end = {step for step in totals.steps if END in suggested.get(step, ())}
        standing = {
            name: step.in_hand + step.last_done * (name not in may_end)
            for name, step in totals.steps.items()
        }
        today = self._workspace.clock() - STALLED_AFTER
        moving = Counter(
            place[0]
            for run in self._workspace.open_runs(totals.definition).touched_after(today)
            if run.digest == totals.digest
            and (since is None or run.started_at >= since)
            and (place := run.counted_at)
            and (place[1] or place[0] not in may_end)
        )
        return Counter(standing) - moving


def last_run_under(workspace: Workspace, totals: Totals) -> Definition | None:
    """The definition as it last ran, or as it is on disk if it never has."""
    if not totals.runs:
        return workspace.library.get(totals.definition)
    try:
        return workspace.pinned.get(totals.digest)
    except DamagedRun:
        return None


def unknown_definition(workspace: Workspace, name: str) -> NotFound:
    survey = workspace.library.survey()
    known = {*workspace.overview.rows(lambda o: o.totals), *survey.found}
    message = f"No definition is named '{name}'. Known: {', '.join(sorted(known)[:50]) or 'none'}."
    if any(problem.severity == "error" for problem in survey.problems):
        message += " A file could not be read: `waypost check` says why."
    return NotFound("Unknown definition", message)
