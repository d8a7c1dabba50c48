"""Events that are about to be stored."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Raw, Struct

from waypost.application.caller import Caller
from waypost.domain.core.events import Event


class Draft(Struct, gc=False):
    """A domain event as the eventsourcing library knows one: it has an originator and a version."""

    originator_id: str
    originator_version: int
    previous_hash: str | None
    """None if the event before it is stored in the same call, and so has no hash yet."""
    at: datetime
    caller: Caller
    event: Event
    call: Raw | None = None
    request_id: str | None = None


def draft(
    run_id: str,
    version: int,
    last_hash: str,
    events: Iterable[tuple[datetime, Event]],
    caller: Caller,
    call: bytes = b"",
    request_id: str | None = None,
) -> list[Draft]:
    """One command's events, for a run that ends at `version`. The first holds the command."""
    drafts = [
        Draft(run_id, number, None, at, caller, event)
        for number, (at, event) in enumerate(events, version + 1)
    ]
    first = drafts[0]
    first.previous_hash, first.call, first.request_id = last_hash, Raw(call) or None, request_id
    return drafts
