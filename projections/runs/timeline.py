"""One run as a list of segments, for drawing it to scale."""

from collections import Counter
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from waypost.domain.core.events import ActionClosed, Cost, Unreadable
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Evidence
from waypost.projections.runs.visits import Visit, Visits

How = Evidence | Literal["failed", "skipped", "unfinished", "waited", "waiting", "open"]


class Moment(NamedTuple):
    version: int
    at: datetime


class Segment(Struct, frozen=True):
    """One visit. One that is only a wait, as at a loop's cap, ends as `waited`."""

    step: str
    instance: str
    began: Moment
    actor: str
    round: int = 0
    """The number of this visit among the run's visits to the instance."""

    how: How = "open"
    asked: Moment | None = None
    """When it began to wait, for a person or for the time."""

    ended: Moment | None = None
    ms: float | None = None
    waited_ms: float = 0.0
    cost: Cost | None = None


class Timeline:
    def __init__(self) -> None:
        self._visits: Visits | None = None
        self._segments: list[Segment] = []
        self._open: dict[str, int] = {}
        self._rounds = Counter[str]()

    def segments(self) -> list[Segment]:
        """In the order in which they began."""
        return list(self._segments)

    def apply(self, record: Record) -> None:
        if type(record.event) is Unreadable:
            return
        visits = self._visits = self._visits or Visits(record.at)
        now = Moment(record.version, record.at)
        for visit in visits.apply(record):
            if visit.step:
                self._end(visit, record, now)
        named = getattr(record.event, "instance", "") or getattr(record.event, "step", "")
        for key in [named] if named else visits.open:
            self._follow(visits, key, record, now)

    def _follow(self, visits: Visits, key: str, record: Record, now: Moment) -> None:
        visit, place = visits.open.get(key), self._open.get(key)
        if visit and visit.step:
            if place is None:
                first = Segment(visit.step, key, now, record.actor)
                place = self._open[key] = self._add(first, counts=visit.handed_out)
            was, is_waiting = self._segments[place], bool(visit.waiting_since)
            asked = was.asked or (now if is_waiting else None)
            how: How = "waiting" if is_waiting else "open"
            self._segments[place] = replace(was, how=how, asked=asked, waited_ms=visit.waited_ms)
        elif place is not None:
            was = self._segments[self._open.pop(key)]
            waited = visits.last_wait_ms
            self._segments[place] = replace(was, how="waited", ended=now, waited_ms=waited)

    def _end(self, visit: Visit, record: Record, now: Moment) -> None:
        place = self._open.pop(visit.instance, None)
        if place is None:
            began = Moment(record.version, visit.started_at)
            place = self._add(Segment(visit.step, visit.instance, began, record.actor), counts=True)
        was, event = self._segments[place], record.event
        how: How = "skipped" if visit.result == "skipped" else "unfinished"
        ms, cost = None, None
        if isinstance(event, ActionClosed):
            how = event.evidence if event.result == "passed" else event.result
            ms, cost = visit.working_ms, event.cost
        elif not was.round:
            how = "waited"
        self._segments[place] = replace(
            was, how=how, ended=now, ms=ms, waited_ms=visit.waited_ms, cost=cost
        )

    def _add(self, segment: Segment, counts: bool) -> int:
        self._rounds[segment.instance] += counts
        self._segments.append(replace(segment, round=self._rounds[segment.instance] * counts))
        return len(self._segments) - 1
