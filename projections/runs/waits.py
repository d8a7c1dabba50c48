"""What waits for a person, tagged so that the oldest few are found and all are counted."""

from datetime import datetime
from hashlib import sha256
from typing import Literal

from waypost.domain.core.events import ApprovalRequested, Asked
from waypost.domain.core.record import Record
from waypost.projections.runs.summary import RunSummary
from waypost.projections.tables import Row, Table

_DIGITS = 18
_LATEST = 10**_DIGITS - 1


class Wait(Row):
    run_id: str
    definition: str
    step: str
    instance: str
    why: Asked | Literal["paused"]
    since: datetime
    version: int
    """The version of the event that asked. It distinguishes successive waits at one instance."""


def key_of(run_id: str, instance: str) -> str:
    return f"{run_id}\n{instance}"


def tag_of(wait: Wait) -> str:
    """The older a wait, the higher its tag."""
    microseconds = min(max(0, round(wait.since.timestamp() * 1e6)), _LATEST)
    return _prefix(wait.definition) + str(_LATEST - microseconds).zfill(_DIGITS)


def tags_of(definition: str) -> tuple[str, str]:
    return _prefix(definition) + "0" * _DIGITS, _prefix(definition) + "9" * _DIGITS


def apply(waits: Table[Wait], counts: Table[int], run: RunSummary, record: Record) -> None:
    """Update a run's rows to match its visits, which have just folded `record`."""
    event, name = record.event, run.definition
    now = {k: v for k, v in run.visits.open.items() if v.waiting_since and v.waiting_for != "timer"}
    asked = event.instance or event.step if isinstance(event, ApprovalRequested) else None
    for instance in run.waits:
        if instance not in now:
            del waits[key_of(run.run_id, instance)]
    for instance, visit in now.items():
        if instance == asked or instance not in run.waits:
            why = event.why if isinstance(event, ApprovalRequested) else "paused"
            waits[key_of(run.run_id, instance)] = Wait(
                run.run_id, name, visit.step, instance, why, record.at, record.version
            )
    if change := len(now) - len(run.waits):
        counts[name] = total = (counts.get(name) or 0) + change
        if not total:
            del counts[name]
    run.waits = tuple(now)


def _prefix(definition: str) -> str:
    return sha256(ascii(definition).encode()).hexdigest()[:16]
