"""One run as a row of segments, for drawing it to scale."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from msgspec import Struct

from waypost.domain.core.events import ActionClosed, RunFinished, Unreadable
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Evidence
from waypost.projections.runs.visits import Visit, Visits


class Segment(Struct, frozen=True):
    step: str
    how: Evidence | Literal["failed", "skipped", "waited", "open"]
    ms: float | None = None


def timeline(records: Iterable[Record]) -> list[Segment]:
    """Each step done or skipped, each wait, and the steps that are still open."""
    readable = (record for record in records if type(record.event) is not Unreadable)
    if (first := next(readable, None)) is None:
        return []
    visits = Visits(first.at)
    ended = (visit for record in chain([first], readable) for visit in visits.apply(record))
    segments = [segment for visit in ended for segment in _drawn(visit)]
    for still_open in visits.open.values():
        if still_open.waited_ms:
            segments.append(Segment(still_open.step, "waited", still_open.waited_ms))
        if still_open.step:
            segments.append(
                Segment(still_open.step, "waited" if still_open.waiting_since else "open")
            )
    return segments


def _drawn(visit: Visit) -> Iterator[Segment]:
    """A gated step closes after its wait, but its work came before."""
    event = visit.ended_by.event
    if isinstance(event, ActionClosed):
        how = event.evidence if event.result == "passed" else event.result
        yield Segment(visit.step, how, visit.working_ms)
    if visit.waited_ms:
        yield Segment(visit.step, "waited", visit.waited_ms)
    if visit.result == "skipped":
        yield Segment(visit.step, "skipped")
    elif isinstance(event, RunFinished) and visit.step:
        yield Segment(visit.step, "open")
