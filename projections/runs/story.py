"""One run in detail: the steps done, the steps skipped, and the notes."""

from collections import Counter, deque
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from waypost.domain.core.events import ActionClosed, RunStarted, StepSkipped
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Evidence, Result
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.summary import RunSummary
from waypost.projections.runs.visits import Visit
from waypost.projections.statistics.totals import Totals

MAX_NOTES = 10_000


class Note(Struct, frozen=True, omit_defaults=True):
    step: str
    note: str
    result: Result
    evidence: Evidence
    actor: str
    at: datetime
    instance: str = ""
    """Given for an item of a loop, as in `code[2]`."""


class Story(Struct):
    summary: RunSummary
    totals: Totals
    completed: list[str]
    skipped: dict[str, str]
    """The reason for each skip that still applies."""

    notes: list[Note]
    last_done: dict[str, ActionClosed]
    times_done: dict[str, int]


class StoryProjection:
    """Folds one run's records. Opening a step again undoes its last close or skip."""

    def __init__(self) -> None:
        self._overview = Overview()
        self._run_id = ""
        self._completed: dict[str, None] = {}
        self._skipped: dict[str, str] = {}
        self._notes: deque[Note] = deque(maxlen=MAX_NOTES)
        self._last_done: dict[str, ActionClosed] = {}
        self._times_done = Counter[str]()

    def apply(self, record: Record) -> None:
        self._run_id = record.run_id
        for visit in self._overview.fold([record]):
            self._add(visit)
        if type(record.event) is RunStarted and (run := self._overview.runs.get(record.run_id)):
            run.task = record.event.task  # in full, since the listing truncates it

    def story(self) -> Story | None:
        summary = self._overview.runs.get(self._run_id)
        eras = summary and self._overview.totals.get(summary.definition)
        if not summary or not eras:
            return None
        reopened = {visit.step for visit in summary.visits.open.values() if visit.handed_out}
        return Story(
            summary,
            eras.part(summary.era),
            [step for step in self._completed if step not in reopened],
            {step: why for step, why in self._skipped.items() if step not in reopened},
            list(self._notes),
            dict(self._last_done),
            dict(self._times_done),
        )

    def _add(self, visit: Visit) -> None:
        step, record = visit.step, visit.ended_by
        if visit.handed_out or visit.result == "skipped":
            self._completed.pop(step, None)
        if visit.handed_out or visit.result in ("passed", "failed"):
            self._skipped.pop(step, None)
        match record.event:
            case StepSkipped(reason=reason):
                self._skipped[step] = reason
            case ActionClosed(_, result, evidence, note) as closed:
                self._last_done[step] = closed
                self._times_done[step] += 1
                if result == "passed":
                    self._completed[step] = None
                if note:
                    item = visit.instance if visit.instance != step else ""
                    self._notes.append(
                        Note(step, note, result, evidence, record.actor, record.at, item)
                    )


def tell(records: Iterable[Record]) -> Story | None:
    projection = StoryProjection()
    for record in records:
        projection.apply(record)
    return projection.story()
