"""The log as tables, all computed in one pass so that all end at the same event."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import msgspec

from waypost.application.analytics.export.steps import StepLog
from waypost.application.analytics.export.summaries import (
    adherence_row,
    prior_rows,
    run_row,
    transition_rows,
)
from waypost.application.eventstore import codec
from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.paging import PAGE, Progress, pages, unwatched
from waypost.application.eventstore.rebuild import Rebuild
from waypost.application.runs.selection import Data, data_of
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.record import Record
from waypost.projections.priors.projection import Priors
from waypost.projections.runs.overview import Overview

Batch = tuple[str, Sequence[Sequence[object]]]
"""A table's name, and some of its rows."""


class Export:
    """With `since`, the events, steps and runs are an increment. The other tables are whole."""

    def __init__(self, workspace: Workspace, since: int = 0, data: Data = data_of) -> None:
        self.position = workspace.log.max_notification_id()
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
        touched: set[str] = set()
        for page in pages(workspace.log, 0, self.position, progress):
            records = [codec.decode(row) for row in page]
            new = [record for record in records if record.position > since]
            yield "events", event_rows(new, self._data)
            touched.update([record.run_id for record in new])
            verified = chains.verify(page, records)
            yield "steps", [row for row in steps.fold(verified) if row.position > since]
            overview.reached(verified)
            priors.fold(verified)
        now, folded = workspace.clock(), overview.projection
        runs = (run_row(run, now) for run in overview.each(folded.runs) if run.run_id in touched)
        yield from _batched("runs", runs)
        for totals in overview.each(folded.totals):
            yield "adherence", [adherence_row(totals)]
            yield from _batched("transitions", transition_rows(totals))
            yield from _batched("priors", prior_rows(workspace, priors.projection, totals))
        self.warnings = list(overview.each(folded.damage))


def event_rows(records: Iterable[Record], data: Data = data_of) -> list[tuple[object, ...]]:
    """As `EventRow`, in plain tuples, which are built in a third of the time."""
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
