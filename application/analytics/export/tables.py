"""The log as tables that all end at the same event."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import msgspec

from waypost.application.analytics.export.steps import StepLog
from waypost.application.analytics.export.summaries import (
    adherence_row,
    prior_rows,
    run_row,
    transition_rows,
    version_rows,
)
from waypost.application.analytics.export.totals import Standing, saved_standing
from waypost.application.eventstore import codec
from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.paging import PAGE, Progress, pages, run_pages, unwatched
from waypost.application.eventstore.ports import Notification
from waypost.application.eventstore.rebuild import Rebuild
from waypost.application.runs.selection import Data, data_of
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.record import Record
from waypost.projections.priors.projection import Priors
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.summary import MAX_TASK, RunSummary

Batch = tuple[str, Sequence[Sequence[object]]]
"""A table's name, and some of its rows."""


class Export:
    """An export's rows. With `since`, the events, steps and runs tables hold only what is new.

    A full export is one pass over the log. An increment reads the new events and the runs that they
    belong to, and takes the other tables from the saved projections.
    """

    def __init__(self, workspace: Workspace, since: int = 0, data: Data = data_of) -> None:
        self._saved = saved_standing(workspace) if since else None
        self.position = self._saved.position if self._saved else workspace.log.max_notification_id()
        self.warnings: list[str] = []
        self._workspace = workspace
        self._since = since
        self._data = data
        if since > self.position:
            raise InvalidInput(
                "No such position",
                f"The log ends at position {self.position}, before {since}. Positions belong to "
                "one store, and a restore gives new ones.",
            )

    def batches(self, progress: Progress = unwatched) -> Iterator[Batch]:
        workspace, since = self._workspace, self._since
        overview, priors, chains = Rebuild(Overview), Rebuild(Priors), Chains(workspace.log)
        steps = StepLog(overview.projection, workspace.pinned)
        met: set[str] = set()
        for page in pages(workspace.log, since, self.position, progress):
            for row in page if since else ():
                if row.originator_id not in met:
                    met.add(row.originator_id)
                    self._fold_before(row, overview, chains)
            records = [codec.decode(row) for row in page]
            yield "events", event_rows(records, self._data)
            verified = chains.verify(page, records)
            yield "steps", list(steps.fold(verified))
            overview.reached(verified)
            if not since:
                priors.fold(verified)
        folded = overview.projection
        yield from self._runs(overview.each(folded.runs))
        standing = self._saved or Standing(
            self.position,
            [eras.whole() for eras in overview.each(folded.totals)],
            priors.projection,
            list(overview.each(folded.damage)),
        )
        for totals in sorted(standing.totals, key=lambda totals: totals.definition):
            yield "adherence", [adherence_row(workspace, totals)]
            yield from _batched("versions", version_rows(totals))
            yield from _batched("transitions", transition_rows(totals))
            yield from _batched("priors", prior_rows(workspace, standing.priors, totals))
        self.warnings = list(dict.fromkeys([*standing.warnings, *overview.each(folded.damage)]))

    def _fold_before(
        self, first: Notification, overview: Rebuild[Overview], chains: Chains
    ) -> None:
        """Fold a run's earlier events, on which the rows for its new events depend."""
        if earlier := first.originator_version - 1:
            for page in run_pages(self._workspace.log, first.originator_id, until=earlier):
                overview.fold(chains.read(page))

    def _runs(self, runs: Iterable[RunSummary]) -> Iterator[Batch]:
        """Yield the run rows. A task that the listing truncated is read in full, in its own
        batch."""
        now, batch = self._workspace.clock(), []
        for run in runs:
            is_cut = len(run.task) > MAX_TASK
            for row in self._workspace.log.select_events(run.run_id, limit=1) if is_cut else ():
                run.task = getattr(codec.decode(row).event, "task", run.task)
            batch.append(run_row(run, now))
            if is_cut or len(batch) == PAGE:
                yield "runs", batch
                batch = []
        yield "runs", batch


def event_rows(records: Iterable[Record], data: Data = data_of) -> list[tuple[object, ...]]:
    """Build `EventRow`s as plain tuples, which takes a third of the time."""
    encode = msgspec.json.Encoder().encode
    return [
        (
            r.position, r.run_id, r.version, type(r.event).__name__,
            r.at if r.hash else None, r.actor, r.channel, encode(data(r)),
        )
        for r in records
    ]  # fmt: skip


def _batched(table: str, rows: Iterator[Sequence[object]]) -> Iterator[Batch]:
    while batch := list(islice(rows, PAGE)):
        yield table, batch
