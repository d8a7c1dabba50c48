"""One run in detail: what stands done, what was skipped, and the notes left along the way."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from waypost.domain.core.events import ActionClosed, ActionOpened, StepSkipped
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Evidence, Result
from waypost.projections.runs.overview import Overview, RunSummary
from waypost.projections.statistics.totals import Totals

MAX_NOTES = 10_000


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


class StoryProjection:
    """Folds one run's records. Reopening a step takes back its last close or skip."""

    def __init__(self) -> None:
        self._overview = Overview()
        self._run_id = ""
        self._completed: dict[str, None] = {}
        self._skipped: dict[str, str] = {}
        self._notes: deque[Note] = deque(maxlen=MAX_NOTES)

    def apply(self, record: Record) -> None:
        self._overview.apply(record)
        self._run_id = record.run_id
        match record.event:
            case ActionOpened(step):
                self._completed.pop(step, None)
                self._skipped.pop(step, None)
            case ActionClosed(step, result, evidence, note):
                self._skipped.pop(step, None)
                if result == "passed":
                    self._completed[step] = None
                if note:
                    self._notes.append(Note(step, note, result, evidence, record.actor, record.at))
            case StepSkipped(step, reason):
                self._completed.pop(step, None)
                self._skipped[step] = reason

    def story(self) -> Story | None:
        summary = self._overview.runs.get(self._run_id)
        totals = summary and self._overview.totals.get(summary.definition)
        if not summary or not totals:
            return None
        return Story(summary, totals, list(self._completed), dict(self._skipped), list(self._notes))


def tell(records: Iterable[Record]) -> Story | None:
    teller = StoryProjection()
    for record in records:
        teller.apply(record)
    return teller.story()
