"""When each run's timers are due, tagged so that the due ones are found without a scan."""

from datetime import datetime

from waypost.domain.core.events import TimerEnded, TimerSet
from waypost.domain.core.record import Record
from waypost.projections.tables import Row, Table

_DIGITS = 18


class RunTimers(Row):
    run_id: str
    due: dict[str, float]
    """By instance, in seconds since the epoch."""


def tag_of(timers: RunTimers) -> str:
    return _tag(min(timers.due.values()))


def due_by(now: datetime) -> tuple[str, str]:
    """The range that holds the tags of the runs with a timer that is due."""
    return _tag(0), _tag(now.timestamp())


def apply(table: Table[RunTimers], record: Record) -> None:
    """Fold a timer's event, or the end of its run."""
    timers, event = table.get(record.run_id), record.event
    if type(event) is TimerSet:
        due = {event.instance: record.at.timestamp() + event.seconds}
        table[record.run_id] = RunTimers(record.run_id, timers.due | due if timers else due)
    elif timers and type(event) is TimerEnded and timers.due.keys() - {event.instance}:
        timers.due.pop(event.instance, None)
    elif timers:
        del table[record.run_id]


def _tag(seconds: float) -> str:
    return str(min(max(0, round(seconds * 1e3)), 10**_DIGITS - 1)).zfill(_DIGITS)
