"""Appending to a run's chain of events, and reading it back with every link checked."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from waypost.application.eventstore import codec
from waypost.application.eventstore.drafts import Draft
from waypost.application.eventstore.paging import run_rows
from waypost.application.eventstore.ports import Recorder, StoredEvent
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import Unreadable
from waypost.domain.core.record import Record

CHANGED = "the event does not match its hash"

Encode = Callable[[Draft], StoredEvent]
Decode = Callable[[StoredEvent], Record]


class Sealed(Struct, gc=False):
    """Events that are ready to be stored, as rows and as they will be read back."""

    rows: list[StoredEvent]
    records: list[Record]


def append(recorder: Recorder, drafts: Sequence[Draft]) -> list[Record]:
    """Store drafts in one commit. Raises `Conflict` if any of their runs has grown meanwhile."""
    return insert(recorder, [seal(drafts)])


def seal(
    drafts: Sequence[Draft], encode: Encode = codec.seal, decode: Decode = codec.decode
) -> Sealed:
    rows, records, last_hash = [], [], ""
    for draft in drafts:
        if draft.previous_hash is None:
            draft.previous_hash = last_hash
        row = encode(draft)
        record = decode(row)  # msgspec checks types only when it reads
        if type(record.event) is Unreadable:
            raise codec.unstorable(record.event.why)
        rows.append(row)
        records.append(record)
        last_hash = record.hash
    return Sealed(rows, records)


def insert(recorder: Recorder, batch: Iterable[Sealed]) -> list[Record]:
    """Store a batch in one commit, and give each record its position in the log."""
    rows, records = [], []
    for sealed in batch:
        rows += sealed.rows
        records += sealed.records
    for record, position in zip(records, recorder.insert_events(rows), strict=True):
        record.position = position
    return records


def read(
    recorder: Recorder,
    run_id: str,
    after: int = 0,
    last_hash: str | None = "",
    until: int | None = None,
    decode: Decode = codec.decode,
) -> Iterator[Record]:
    """A run's events past version `after`, a page at a time. Raises `DamagedRun` at a broken link.

    `last_hash` is that of version `after`. Without it the first event's hash is not checked.
    """
    for row in run_rows(recorder, run_id, after, until):
        record = decode(row)
        after += 1
        if record.version != after:
            raise DamagedRun(run_id, after, "the event is missing")
        if isinstance(record.event, Unreadable):
            raise DamagedRun(run_id, after, record.event.why)
        if last_hash is not None and not codec.is_sealed(row, last_hash):
            raise DamagedRun(run_id, after, CHANGED)
        last_hash = record.hash
        yield record
