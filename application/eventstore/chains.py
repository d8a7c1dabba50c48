"""The two proofs that the log carries: each run's chain of hashes, and a checkpoint over all."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from waypost.application.eventstore import codec
from waypost.application.eventstore.ports import Notification, Recorder
from waypost.application.eventstore.streams import CHANGED
from waypost.domain.core.events import Unreadable
from waypost.domain.core.record import Record

MAX_REMEMBERED = 20_000
_BEFORE_THE_FIRST = (0, "")


class Checkpoint(Struct, frozen=True):
    """A count, and a digest over that many hashes in log order. It holds no position."""

    events: int
    digest: str

    def __str__(self) -> str:
        return f"{self.events}:{self.digest}"

    @classmethod
    def parse(cls, text: str) -> "Checkpoint":
        found = re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text.strip().lower())
        if not found:
            raise ValueError("A checkpoint is a count, a colon and 64 hex digits, as audit prints.")
        return cls(int(found[1]), found[2])


class Tally:
    """The checkpoint of the rows seen so far."""

    def __init__(self) -> None:
        self.events = 0
        self._digest = sha256()

    def add(self, rows: Sequence[Notification]) -> None:
        self.events += len(rows)
        self._digest.update("".join([codec.stored_hash(row) for row in rows]).encode())

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.events, self._digest.hexdigest())


class Chains:
    """Verifies rows in log order, so that nothing is computed from a changed event."""

    def __init__(self, log: Recorder) -> None:
        self._log = log
        self._ends: dict[str, tuple[int, str | None]] = {}

    def read(self, rows: Sequence[Notification]) -> list[Record]:
        return self.verify(rows, map(codec.decode, rows))

    def verify(self, rows: Sequence[Notification], records: Iterable[Record]) -> list[Record]:
        """The rows' records, with `Unreadable` in place of each event that was changed."""
        ends, hash_of, body, verified = self._ends, codec.hash_of, codec.BODY, []
        for row, record in zip(rows, records, strict=True):
            run_id, version = record.run_id, record.version
            last, previous = ends.get(run_id, _BEFORE_THE_FIRST)
            if last + 1 != version:
                previous = self._hash_before(record)
            ends[run_id] = version, record.hash or None
            if (
                previous is not None
                and record.hash != hash_of(previous, run_id, version, row.topic, row.state[body])
                and type(record.event) is not Unreadable
            ):
                record = replace(record, event=Unreadable(row.topic, CHANGED))
            verified.append(record)
        self._forget()
        return verified

    def trust(self, records: Iterable[Record]) -> None:
        """Note events that this process wrote, which saves looking them up later."""
        for record in records:
            self._ends[record.run_id] = record.version, record.hash
        self._forget()

    def _hash_before(self, record: Record) -> str | None:
        """Return the previous event's hash. None if that is missing or unreadable, which is its own
        fault."""
        if record.version == 1:
            return ""
        rows = self._log.select_events(record.run_id, gt=record.version - 2, limit=1)
        found = rows and rows[0].originator_version == record.version - 1
        return (codec.decode(rows[0]).hash or None) if found else None

    def _forget(self) -> None:
        if len(self._ends) > MAX_REMEMBERED:
            self._ends.clear()
