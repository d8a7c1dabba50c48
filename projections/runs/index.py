"""The index by which runs are searched. Only its readers fold it, so it costs a step nothing."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from waypost.domain.core import events
from waypost.domain.core.record import Record
from waypost.projections.runs.marks import Marks, fact, mark, times, words
from waypost.projections.runs.summary import listed_task
from waypost.projections.runs.visits import Visit, Visits
from waypost.projections.statistics.totals import LOOPING
from waypost.projections.tables import Row, Tables, in_memory

IDS_IN_A_ROW = 256
MAX_NAMES = 500

Happening = Literal[
    "done", "failed", "skipped", "repeated", "departed", "strayed", "waited", "lacking",
    "left_open", "stopped",
]  # fmt: skip
"""What can have happened at a step.

A run `departed` from the step that was recommended, and `strayed` from the step where it was.
"""

_ANSWERS = (events.ApprovalGranted, events.ApprovalRejected)


class Entry(Row):
    number: int
    definition: str
    visits: Visits
    version: int = 1
    state: str = "open"
    outcome: str = ""
    step: str = ""
    """The run's current step, or the one at which it ended."""


def touched(at: datetime) -> str:
    return f"{max(0, round(at.timestamp() * 1e6)):018}"


def _tag_of(entry: Entry) -> str | None:
    return touched(entry.visits.last_at) if entry.state == "open" else None


class Index:
    VERSION = 1

    def __init__(self, table: Tables = in_memory) -> None:
        self.entries = table("entries", Entry, _tag_of)
        self.marks = table("marks", Marks, lambda row: row.term)
        self.ids = table("ids", list[str])
        self.counts = table("counts", int)
        self.names = table("names", list[str])

    @property
    def size(self) -> int:
        return self.counts.get("runs") or 0

    def named(self, what: Literal["people", "definitions"]) -> list[str]:
        return self.names.get(what) or []

    def run_id(self, number: int) -> str:
        return (self.ids.get(str(number // IDS_IN_A_ROW)) or [])[number % IDS_IN_A_ROW]

    def fold(self, records: Iterable[Record]) -> None:
        for record in records:
            event = record.event
            if type(event) is events.RunStarted:
                self._start(record, event)
            elif entry := self.entries.get(record.run_id):
                if type(event) is events.Unreadable or record.version != entry.version + 1:
                    self._change(entry, "state", "damaged")
                entry.version = record.version
                if type(event) is not events.Unreadable:
                    self._fold(entry, record)

    def _start(self, record: Record, started: events.RunStarted) -> None:
        number, name = self.size, started.definition
        self.counts["runs"] = number + 1
        row = str(number // IDS_IN_A_ROW)
        ids = self.ids[row] = self.ids.get(row) or []
        ids.append(record.run_id)
        entry = self.entries[record.run_id] = Entry(number, name, Visits(record.at))
        facts = fact("definition", name), fact("version", started.digest), fact("state", "open")
        for term in (*facts, *times(record.at), *words(f"{name} {listed_task(started.task)}")):
            mark(self.marks, term, number)
        self._by(entry, record.actor)
        self._name("definitions", name)

    def _fold(self, entry: Entry, record: Record) -> None:
        event, visits, state = record.event, entry.visits, entry.state
        ended = visits.apply(record)
        for visit in ended:
            self._visited(entry, visit)
        match event:
            case events.ActionOpened(step, missing) if missing:
                self._at(entry, step, "lacking")
            case events.RecommendationIgnored((step, *_)):
                self._at(entry, step, "departed")
                self._at(entry, entry.step, "strayed")
            case events.ApprovalRequested(step):
                self._at(entry, step, "waited")
            case events.RunFinished(outcome) | events.OutcomeSet(outcome):
                state = "finished"
                self._change(entry, "outcome", outcome or "unknown")
            case events.RunReopened():
                state = "open"
                self._change(entry, "outcome", "")
        if isinstance(event, _ANSWERS):
            self._by(entry, record.actor)
        if state != "finished":
            state = "open" if visits.waiting_for is None else "waiting"
            self._change(entry, "step", visits.current_step or entry.step)
        if entry.state != "damaged":
            self._change(entry, "state", state)

    def _visited(self, entry: Entry, visit: Visit) -> None:
        event = visit.ended_by.event
        if isinstance(event, events.StepSkipped):
            self._at(entry, visit.step, "skipped")
            if event.missing:
                self._at(entry, visit.step, "lacking")
        elif isinstance(event, events.ActionClosed):
            self._at(entry, visit.step, "done")
            self._change(entry, "step", visit.step)
            if visit.result == "failed":
                self._at(entry, visit.step, "failed")
            if visit.round >= LOOPING:
                self._at(entry, visit.step, "repeated")
            if visit.left_open:
                self._at(entry, visit.step, "left_open")

    def _at(self, entry: Entry, step: str, what: Happening) -> None:
        mark(self.marks, fact(what, step), entry.number)

    def _by(self, entry: Entry, actor: str) -> None:
        mark(self.marks, fact("person", actor), entry.number)
        self._name("people", actor)

    def _name(self, what: Literal["people", "definitions"], name: str) -> None:
        if name not in (known := self.named(what)) and len(known) < MAX_NAMES:
            self.names[what] = [*known, name]

    def _change(self, entry: Entry, field: str, value: str) -> None:
        if (old := getattr(entry, field)) != value:
            setattr(entry, field, value)
            for each, member in ((old, False), (value, True)):
                if each:
                    mark(self.marks, fact(field, each), entry.number, member)
