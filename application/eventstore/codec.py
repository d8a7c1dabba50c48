"""Events as stored bytes, each sealed to the one before it.

A stored event is one JSON object whose first member is its hash. The hash covers the run's
previous hash, the run id, the version, the topic and every stored byte after that member.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256

import msgspec
from msgspec import Raw, Struct

from waypost.application.ports import NewRow, Row
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Event, Unreadable
from waypost.domain.core.record import Record, Recorded
from waypost.domain.core.vocabulary import Channel
from waypost.domain.registry import event_type, topic_of

_HASH = slice(len('{"hash":"'), len('{"hash":"') + 64)
_BODY = slice(_HASH.stop + len('",'), None)
_EPOCH = datetime.fromtimestamp(0, UTC)
_encode = msgspec.json.Encoder().encode


class Draft(Struct, omit_defaults=True, gc=False):
    """An event that is about to be stored."""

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
        raise _unstorable(error) from error


def seal(draft: Draft, run_id: str, version: int, previous: str) -> tuple[NewRow, Record]:
    """Encode a draft, and decode it again: msgspec checks types only when it reads."""
    topic = topic_of(type(draft.data))
    body = encode(draft)[1:]
    state = _head(previous, run_id, version, topic, body) + body
    try:
        record = _decoder(topic)(state)
    except msgspec.DecodeError as error:
        raise _unstorable(error) from error
    record.run_id, record.version = run_id, version
    return (run_id, version, topic, state), record


def decode(row: Row) -> Record:
    """Never fails: a row that cannot be read holds an `Unreadable` event."""
    position, run_id, version, topic, state = row
    try:
        record = _decoder(topic)(state)
    except (msgspec.DecodeError, UnicodeDecodeError, LookupError, TypeError) as error:
        record = Recorded("", _EPOCH, "", "api", Unreadable(str(topic), str(error)))
    record.position, record.run_id, record.version = position, run_id, version
    return record


def stored_hash(row: Row) -> str:
    return row[4][_HASH].decode("ascii", "replace")


def is_sealed(row: Row, previous: str) -> bool:
    """Whether a row is as it was written, given the hash of the event before it in its run."""
    _, run_id, version, topic, state = row
    return state.startswith(_head(previous, run_id, version, topic, state[_BODY]))


def _head(previous: str, run_id: str, version: int, topic: str, body: bytes) -> bytes:
    digest = sha256(f"{previous}\n{run_id}\n{version}\n{topic}\n".encode() + body)
    return f'{{"hash":"{digest.hexdigest()}",'.encode()


@lru_cache(maxsize=256)
def _decoder(topic: str) -> Callable[[bytes], Record]:
    event = event_type(topic)
    if event is None:
        raise LookupError(f"unknown topic {topic!r}")
    return msgspec.json.Decoder(Recorded[event]).decode  # type: ignore[valid-type]


def _unstorable(error: Exception) -> InvalidInput:
    return InvalidInput("Invalid value", f"A value cannot be stored, so nothing was: {error}")
