"""One row for each step that was done or skipped, in the form that process mining expects."""

from collections.abc import Iterable, Iterator
from functools import cache

from waypost.application.analytics.export.rows import StepRow
from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import ActionClosed, Cost, StepSkipped
from waypost.domain.core.record import Record
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.summary import RunSummary
from waypost.projections.runs.visits import Visit

_UNKNOWN = Cost()


class StepLog:
    """Builds the rows. It folds records into `overview`, so working time matches `stats`."""

    def __init__(self, overview: Overview, pinned: DefinitionRepository) -> None:
        self._overview = overview
        self._pinned = pinned
        self._stages = cache(self._read_stages)

    def fold(self, records: Iterable[Record]) -> Iterator[StepRow]:
        for visit in self._overview.fold(records):
            run = self._overview.runs.get(visit.ended_by.run_id)
            if run and visit.result != "unfinished":
                yield self._row(run, visit)

    def _row(self, run: RunSummary, visit: Visit) -> StepRow:
        record, event = visit.ended_by, visit.ended_by.event
        stage = self._stages(run.digest).get(visit.step) or None
        where = record.position, run.run_id, run.definition, run.digest, visit.step, stage
        if isinstance(event, StepSkipped):
            return StepRow(
                *where, "skipped", None, record.actor, visit.started_at, record.at,
                note=event.reason or None, skipped_by=event.by, instance=visit.instance,
            )  # fmt: skip
        assert isinstance(event, ActionClosed)
        cost = event.cost or _UNKNOWN
        return StepRow(
            *where, event.result, event.evidence, record.actor, visit.started_at, record.at,
            visit.working_ms, event.waited_ms, event.retries, event.tool or None,
            cost.usd, cost.input_tokens, cost.output_tokens, event.note or None,
            instance=visit.instance, attempt=visit.round,
        )  # fmt: skip

    def _read_stages(self, digest: str) -> dict[str, str]:
        try:
            return self._pinned.get(digest).outline.stages
        except DamagedRun:
            return {}
