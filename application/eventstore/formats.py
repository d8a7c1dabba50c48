"""Store formats. A store has the oldest one that can hold what is in it.

| Format | Adds |
|---|---|
| 1 | Everything in the first release |
| 2 | Version 2 of the rules, and the topics in `registry.TOPIC_FORMATS` |
"""

from collections.abc import Iterable

from waypost.application.eventstore import codec
from waypost.application.eventstore.ports import StoredEvent
from waypost.domain.core.events import RunStarted
from waypost.domain.registry import TOPIC_FORMATS, aggregate_for, topic_of

FIRST_FORMAT = 1
LATEST_FORMAT = 2

_STARTED = topic_of(RunStarted)


def format_for(rows: Iterable[StoredEvent]) -> int:
    return max(map(_format_of, rows), default=FIRST_FORMAT)


def _format_of(row: StoredEvent) -> int:
    if row.topic == _STARTED and isinstance(started := codec.decode(row).event, RunStarted):
        if started.rules == 1:  # known without importing the aggregate
            return FIRST_FORMAT
        rules = aggregate_for(started.kind).versions.get(started.rules)
        return rules.format if rules else LATEST_FORMAT
    return TOPIC_FORMATS.get(row.topic, FIRST_FORMAT)
