"""A row for each step that was done or skipped: an event log as process mining knows it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache

from waypost.application.analytics.export.rows import StepRow
from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import ActionClosed, ActionOpened, Cost, RunFinished, StepSkipped
from waypost.domain.core.record import Record
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.summary import MILLISECOND, RunSummary

_UNKNOWN = Cost()


class StepLog:
    """It applies the records to `overview`, so that working time is the same as in `stats`."""

    def __init__(self, overview: Overview, pins: DefinitionRepository) -> None:
        self._overview = overview
        self._pins = pins
        self._opened: dict[str, tuple[str, datetime]] = {}
        self._stages = cache(self._read_stages)

    def fold(self, records: Iterable[Record]) -> Iterator[StepRow]:
        for record in records:
            self._overview.apply(record)
            match event := record.event:
                case ActionOpened(step):
                    self._opened[record.run_id] = step, record.at
                case ActionClosed() | StepSkipped():
                    if run := self._overview.runs.get(record.run_id):
                        yield self._row(run, record, event)
                case RunFinished():
                    self._opened.pop(record.run_id, None)

    def _row(self, run: RunSummary, record: Record, event: ActionClosed | StepSkipped) -> StepRow:
        in_hand = self._opened.get(run.run_id, ("",))[0] == event.step
        opened = self._opened.pop(run.run_id)[1] if in_hand else None
        stage = self._stages(run.digest).get(event.step) or None
        where = record.position, run.run_id, run.definition, run.digest, event.step, stage
        if isinstance(event, StepSkipped):
            return StepRow(
                *where, "skipped", None, record.actor, opened or record.at, record.at,
                note=event.reason or None, skipped_by=event.by,
            )  # fmt: skip
        started, cost = opened or _start_of(record, event), event.cost or _UNKNOWN
        return StepRow(
            *where, event.result, event.evidence, record.actor, started, record.at,
            run.last_ms, event.waited_ms, event.retries, event.tool or None,
            cost.usd, cost.input_tokens, cost.output_tokens, event.note or None,
        )  # fmt: skip

    def _read_stages(self, digest: str) -> dict[str, str]:
        try:
            return self._pins.get(digest).outline.stages
        except DamagedRun:
            return {}


def _start_of(record: Record, closed: ActionClosed) -> datetime:
    """Imported steps that had no times all bear one, so counting back would shuffle them."""
    if closed.duration_ms and record.channel != "import":
        with suppress(OverflowError):
            return record.at - closed.duration_ms * MILLISECOND
    return record.at
