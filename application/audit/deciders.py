"""Choosing the `decide` that replays a run. Only a conversation needs more than its log."""

from collections.abc import Iterable
from typing import Literal

from waypost.application.eventstore.ports import Keys
from waypost.application.runs.update import Decide
from waypost.domain import registry
from waypost.domain.core.limits import Limits
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Kind

Obstacle = Literal["erased", "key_missing", "limit_reached", "damaged"]
"""Why a run's commands cannot be decided again."""

_AMPLE = Limits(automatic_steps=100_000, call_bytes=100_000_000, nesting=10_000)


def under(limits: Limits, kind: Kind, records: Iterable[Record], keys: Keys) -> Decide | Obstacle:
    if kind != "dialogue":
        return registry.decide
    from waypost.application.dialogues.revealing import redecide

    records = list(records)
    if key := keys.get(records[0].run_id):
        return redecide(key, [record.event for record in records], limits)
    return "erased" if any(record.type == "RunErased" for record in records) else "key_missing"


def as_then(kind: Kind, records: Iterable[Record], keys: Keys) -> Decide | Obstacle:
    """Return the `decide` for an audit. Limits are not logged, so a run that hit one is skipped."""
    met_a_limit = kind == "dialogue" and any(r.type == "LimitReached" for r in records)
    return "limit_reached" if met_a_limit else under(_AMPLE, kind, records, keys)
