"""What each past run adds to the log."""

from collections.abc import Sequence
from typing import NamedTuple

from waypost.application.guidance.past import RESPOND, PastRun, require_agreement, tool_of
from waypost.application.guidance.stored import Stored, load
from waypost.application.workspace import Workspace
from waypost.domain import registry
from waypost.domain.core.errors import Refused
from waypost.domain.core.vocabulary import Mode
from waypost.domain.guided.catalog import Catalog
from waypost.domain.guided.state import GuidedRun


class Change(NamedTuple):
    past: PastRun
    run_id: str
    run: GuidedRun
    version: int
    hash: str
    new: PastRun
    """The part of the past run that the log lacks."""


def imported_id(workspace: Workspace, name: str, source: str) -> str:
    return workspace.runs.id_for("import", name, source)


class Plan:
    def __init__(self, workspace: Workspace, catalog: Catalog, doubts: list[str] | None) -> None:
        self._workspace, self._catalog, self._doubts = workspace, catalog, doubts
        self.misread: set[str] = set()

    def stored(self, source: str) -> Stored | None:
        return load(self._workspace, imported_id(self._workspace, self._catalog.name, source))

    def neighbours(self, runs: Sequence[PastRun]) -> dict[str, Stored]:
        """Find the stored runs that may share steps with these: the same runs, and concurrent
        ones."""
        keyed = [run for run in runs if run.is_keyed and not run.is_part]
        found = {run.source: own for run in keyed if (own := self.stored(run.source))}
        spans = [
            (min(run.times), max(run.times))
            for run in keyed
            if run.times
            and not (run.source in found and run.steps[-1].key in found[run.source].marks)
        ]
        listed = self._workspace.overview.rows(lambda overview: overview.runs) if spans else {}
        for other in listed.values():
            if other.definition == self._catalog.name and other.task not in found:
                near = any(
                    other.started_at <= end and start <= other.last_at for start, end in spans
                )
                if near and not other.damaged and (own := self.stored(other.task)):
                    found[other.task] = own
        return found

    def changes(self, runs: Sequence[PastRun]) -> list[Change]:
        changes = []
        for past in runs:
            try:
                changes += self._change(past)
            except Refused as refusal:
                if self._doubts is None:
                    raise
                self._doubts.append(refusal.message)
        return changes

    def _change(self, past: PastRun) -> list[Change]:
        catalog, stored = self._catalog, self.stored(past.source)
        run_id = imported_id(self._workspace, catalog.name, past.source)
        if not stored:
            former = self.stored(past.formerly) if past.formerly else None
            if former and former.is_of_first_readers:
                self.misread.add(past.source)
                return []
            start = registry.start(catalog, Mode.OBSERVE, past.source)
            return [Change(past, run_id, registry.initial_state(catalog, start), 0, "", past)]
        was_misread = stored.is_of_first_readers and past.formerly == past.source
        if was_misread and not _goes_on_from(past, stored):
            if [tool_of(step) for step in past.steps] != [step.tool for step in stored.steps]:
                self.misread.add(past.source)
            return []
        if past.is_part and (past.times or all(step.key for step in stored.steps)):
            lacking = [n for n in range(len(past.steps)) if stored.marks.isdisjoint(past.marks(n))]
            new, now_known = past.only(lacking), False
        else:
            tools = _tools_done(past, stored)
            of = f"the one imported before ({run_id})"
            require_agreement(past, tools, stored.run.outcome, of)
            new = past.only(range(len(tools), len(past.steps)))
            now_known = len(past.steps) == len(tools) and bool(past.outcome) > bool(
                stored.run.outcome
            )
        change = Change(past, run_id, stored.run, stored.version, stored.hash, new)
        return [change] if new.steps or now_known else []


def _goes_on_from(past: PastRun, stored: Stored) -> bool:
    """Whether the file has new steps, as opposed to old ones that only a newer importer finds."""
    pairs = zip(past.steps, stored.steps, strict=False)
    agrees = all(tool_of(step) == done.tool for step, done in pairs)
    return agrees and len(past.steps) - past.recovered > len(stored.steps)


def _tools_done(past: PastRun, stored: Stored) -> list[str]:
    """List the stored steps' tools, without a `respond` that the fuller file no longer has.

    A live session may have been imported between a reply's text and its tool call.
    """
    keys = {step.key for step in past.steps}
    is_whole = len(past.steps) >= sum(
        step.tool != RESPOND or step.key in keys for step in stored.steps
    )
    return [
        step.tool
        for step in stored.steps
        if not (is_whole and step.tool == RESPOND and step.key and step.key not in keys)
    ]
