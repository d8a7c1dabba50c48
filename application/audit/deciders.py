"""What decides a recorded run's commands again. Only a conversation needs more than its log."""

from collections.abc import Sequence

from waypost.application.ports import Keys
from waypost.application.runs.handler import Decide
from waypost.domain.core.limits import Limits
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Kind
from waypost.domain.registry import aggregate_for

_AMPLE = Limits(automatic_steps=100_000, call_bytes=100_000_000, nesting=10_000)


def under(limits: Limits, kind: Kind, records: Sequence[Record], keys: Keys) -> Decide | None:
    """None if the run's inputs can no longer be read."""
    if kind != "dialogue":
        return aggregate_for(kind).decide
    from waypost.application.dialogues.revealing import redecide

    key = keys.get(records[0].run_id)
    return redecide(key, [record.event for record in records], limits) if key else None


def as_then(kind: Kind, records: Sequence[Record], keys: Keys) -> Decide | None:
    """The limits of the day are not in the log, so a run that met one cannot be decided again."""
    met_a_limit = kind == "dialogue" and any(r.type == "LimitReached" for r in records)
    return None if met_a_limit else under(_AMPLE, kind, records, keys)
