"""One run in detail: what stands done, what was skipped, and the notes left along the way."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from waypost.domain.events import ActionClosed, ActionOpened, StepSkipped
from waypost.domain.record import Record
from waypost.domain.vocabulary import Evidence, Result
from waypost.projections.overview import Overview, RunSummary
from waypost.projections.totals import Totals


class Note(Struct, frozen=True):
    step: str
    note: str
    result: Result
    evidence: Evidence
    actor: str
    at: datetime


class Story(Struct):
    summary: RunSummary
    totals: Totals
    completed: list[str]
    skipped: dict[str, str]
    """The reason for each skip that still stands."""

    notes: list[Note]


def tell(records: Iterable[Record]) -> Story | None:
    """Fold one run's records. Reopening a step takes back its last close or skip."""
    overview = Overview()
    completed: dict[str, None] = {}
    skipped: dict[str, str] = {}
    notes: list[Note] = []
    run_id = ""
    for record in records:
        overview.apply(record)
        run_id = record.run_id
        match record.event:
            case ActionOpened(step):
                completed.pop(step, None)
                skipped.pop(step, None)
            case ActionClosed(step, result, evidence, note):
                skipped.pop(step, None)
                if result == "passed":
                    completed[step] = None
                if note:
                    notes.append(Note(step, note, result, evidence, record.actor, record.at))
            case StepSkipped(step, reason):
                completed.pop(step, None)
                skipped[step] = reason
    summary = overview.runs.get(run_id)
    totals = summary and overview.totals.get(summary.definition)
    return Story(summary, totals, list(completed), skipped, notes) if summary and totals else None
