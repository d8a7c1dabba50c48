"""Adherence, time, cost and findings, read from the saved totals and never from the whole log."""

from collections import Counter
from copy import deepcopy

from msgspec import Struct

from waypost.application.adherence import Adherence, CostReport, Spend, pool
from waypost.application.figures import DefinitionStats, StepStats, describe
from waypost.application.findings import Case
from waypost.application.workspace import Workspace
from waypost.domain.definition import Definition
from waypost.domain.errors import DamagedRun, NotFound
from waypost.projections.story import tell
from waypost.projections.totals import Totals

__all__ = [
    "Adherence", "CostReport", "DefinitionStats", "Spend", "Statistics", "Stats", "StepStats",
    "pool", "unknown_definition",
]  # fmt: skip


class Stats(Struct, frozen=True):
    definitions: list[DefinitionStats]
    warnings: list[str]


class Statistics:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def stats(self, definition: str | None = None) -> Stats:
        return Stats([describe(case) for case in self.cases(definition)], self.warnings())

    def adherence(self, run_id: str | None = None, definition: str | None = None) -> Adherence:
        if not run_id:
            return pool(self.totals(definition))
        runs = self._workspace.runs
        story = tell(runs.history(runs.resolve(run_id))[1])
        return pool([story.totals] if story else [])

    def totals(self, definition: str | None = None) -> list[Totals]:
        """Copies, by name. A definition that is on disk but has no runs yet has empty totals."""
        overview = self._workspace.overview
        if not definition:
            everything = overview.read(lambda _: deepcopy(overview.rows(lambda o: o.totals)))
            return [everything[name] for name in sorted(everything)]
        if totals := overview.read(lambda o: deepcopy(o.totals.get(definition))):
            return [totals]
        if found := self._workspace.library.get(definition):
            return [Totals(found.name, found.kind, "")]
        raise unknown_definition(self._workspace, definition)

    def cases(self, definition: str | None = None) -> list[Case]:
        return [
            Case(totals, self._last_run(totals), self._stalled(totals.definition))
            for totals in self.totals(definition)
        ]

    def warnings(self) -> list[str]:
        return list(self._workspace.overview.rows(lambda o: o.damage).values())

    def _last_run(self, totals: Totals) -> Definition | None:
        if not totals.runs:
            return self._workspace.library.get(totals.definition)
        try:
            return self._workspace.runs.pins.get(totals.digest)
        except DamagedRun:
            return None

    def _stalled(self, definition: str) -> Counter[str]:
        now = self._workspace.clock()
        runs = [r for r in self._workspace.open_runs(definition) if r.status(now) == "stalled"]
        return Counter(step for run in runs if (step := run.step or run.last_step))


def unknown_definition(workspace: Workspace, name: str) -> NotFound:
    known = {*workspace.overview.rows(lambda o: o.totals), *workspace.library.survey().found}
    return NotFound(
        "Unknown definition",
        f"No definition is named '{name}'. Known: {', '.join(sorted(known)[:50]) or 'none'}.",
    )
