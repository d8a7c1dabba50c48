"""Events as stored bytes, each chained by its hash to the one before it.

A stored event is one JSON object whose first member is its hash. The hash covers the run's previous
hash, the run id, the version, the topic and every stored byte after that member.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256

import msgspec
from msgspec import Raw, Struct

from waypost.application.eventstore.drafts import Draft
from waypost.application.eventstore.ports import Notification, StoredEvent
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Event, Unreadable
from waypost.domain.core.record import Record, Recorded
from waypost.domain.core.vocabulary import Channel
from waypost.domain.registry import event_type, topic_of

_HASH = slice(len('{"hash":"'), len('{"hash":"') + 64)
BODY = slice(_HASH.stop + len('",'), None)
_EPOCH = datetime.fromtimestamp(0, UTC)
_encode = msgspec.json.Encoder().encode


class _Envelope(Struct, omit_defaults=True, gc=False):
    """The stored JSON, apart from its hash."""

    at: datetime
    actor: str
    channel: Channel
    data: Event
    call: Raw | None = None
    request_id: str | None = None


def encode(value: object) -> bytes:
    try:
        return _encode(value)
    except (UnicodeEncodeError, TypeError, OverflowError, RecursionError) as error:
        raise unstorable(error) from error


def seal(draft: Draft) -> StoredEvent:
    assert draft.previous_hash is not None
    run_id, version, caller = draft.originator_id, draft.originator_version, draft.caller
    topic = topic_of(type(draft.event))
    envelope = _Envelope(
        draft.at, caller.actor, caller.channel, draft.event, draft.call, draft.request_id
    )
    body = encode(envelope)[1:]
    digest = hash_of(draft.previous_hash, run_id, version, topic, body)
    return StoredEvent(run_id, version, topic, f'{{"hash":"{digest}",'.encode() + body)


def decode(stored: StoredEvent) -> Record:
    """Decode a row. It never fails: an unreadable row gives an `Unreadable` event."""
    try:
        record = _decoder(stored.topic)(stored.state)
    except (msgspec.DecodeError, UnicodeDecodeError, LookupError, TypeError) as error:
        record = Recorded("", _EPOCH, "", "api", Unreadable(stored.topic, str(error)))
    record.run_id, record.version = stored.originator_id, stored.originator_version
    if type(stored) is Notification:
        record.position = stored.id
    return record


def stored_hash(stored: StoredEvent) -> str:
    return stored.state[_HASH].decode("ascii", "replace")


def is_sealed(stored: StoredEvent, previous_hash: str) -> bool:
    """Whether a row is as it was written, given the hash of the event before it in its run."""
    run_id, version, state = stored.originator_id, stored.originator_version, stored.state
    digest = hash_of(previous_hash, run_id, version, stored.topic, state[BODY])
    return state.startswith(f'{{"hash":"{digest}",'.encode())


def hash_of(previous: str, run_id: str, version: int, topic: str, body: bytes) -> str:
    return sha256(f"{previous}\n{run_id}\n{version}\n{topic}\n".encode() + body).hexdigest()


@lru_cache(maxsize=256)
def _decoder(topic: str) -> Callable[[bytes], Record]:
    event = event_type(topic)
    if event is None:
        raise LookupError(f"unknown topic {topic!r}")
    return msgspec.json.Decoder(Recorded[event]).decode  # type: ignore[valid-type]


def unstorable(why: object) -> InvalidInput:
    return InvalidInput("Invalid value", f"A value cannot be stored, so nothing was: {why}")
