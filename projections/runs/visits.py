"""One run as a row of visits, for drawing it to scale."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from waypost.domain.core.events import ActionClosed, RunFinished, StepSkipped
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Evidence
from waypost.projections.runs.overview import Overview


class Visit(Struct, frozen=True):
    step: str
    how: Evidence | Literal["failed", "skipped", "waited", "open"]
    ms: float | None = None


def visits(records: Iterable[Record]) -> list[Visit]:
    """Each step done or skipped, each wait and the current step, timed as the totals time them."""
    overview, run, waited = Overview(), None, 0.0
    found: list[Visit] = []
    for record in records:
        step = run.step if run else None
        overview.apply(record)
        if not (run := overview.runs.get(record.run_id)):
            continue
        if run.waited_ms > waited:
            found.append(Visit(step or "", "waited", run.waited_ms - waited))
            waited = run.waited_ms
        match record.event:
            case ActionClosed(name, result, evidence):
                done = Visit(name, evidence if result == "passed" else "failed", run.last_ms)
                # A gated step closes after the wait, but its work came before.
                gated = bool(found) and (found[-1].step, found[-1].how) == (name, "waited")
                found.insert(len(found) - gated, done)
            case RunFinished() if step is not None:
                found.append(Visit(step, "open"))
            case StepSkipped(name):
                found.append(Visit(name, "skipped"))
    if run and (in_hand := run.step) is not None:
        found.append(Visit(in_hand, "waited" if run.waiting_since else "open"))
    return found
