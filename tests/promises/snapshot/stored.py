"""What the store holds: events, commands and pinned definitions."""

import msgspec

from tests.promises.snapshot.fields import stored_fields
from tests.reference import topics
from waypost.domain.core.observations import Join, ToolUse
from waypost.domain.core.run import Finish
from waypost.domain.registry import aggregate_for

KINDS = ("playbook", "bot", "catalog", "dialogue", "routine")


def events():
    """An event's class name is public: it is the `type` in `waypost log --json`."""
    for topic, event in _events():
        yield f"{topic} is {event.__name__}"
        for field in msgspec.structs.fields(event):
            default = "" if field.default is msgspec.NODEFAULT else f" = {field.default!r}"
            yield f"{topic}.{field.name}{default}"


def event_fields():
    for topic, event in _events():
        yield from stored_fields(topic, event)


def commands():
    owners = {kind: (*aggregate_for(kind).commands, Finish) for kind in KINDS} | {
        "hook": (Join, ToolUse)
    }
    for owner, own in owners.items():
        for command in own:
            yield from stored_fields(owner, command)


def definitions():
    for kind in KINDS:
        yield from stored_fields(kind, aggregate_for(kind).definition)


def _events():
    return [pair for named in topics().values() for pair in named.items()]
