"""A run in memory: its state, and where its chain of events ends."""

from collections.abc import Iterable, Iterator
from typing import Any

from waypost.application.eventstore import codec
from waypost.application.ports import Log, Row
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import RunStarted, Unreadable
from waypost.domain.core.record import Record
from waypost.domain.registry import aggregate_for

PAGE = 2_000


class Held:
    __slots__ = ("aggregate", "hash", "requests", "run", "run_id", "version")

    def __init__(self, run_id: str, definition: Definition, started: RunStarted) -> None:
        self.run_id = run_id
        self.aggregate = aggregate_for(definition.kind)
        self.run: Any = self.aggregate.state(
            definition=definition, mode=started.mode, task=started.task
        )
        self.version = 0
        self.hash = ""
        self.requests: dict[str, int] = {}
        """The version of the first event of each command that came with a request id."""

    def take(self, record: Record) -> None:
        self.run = self.aggregate.evolve(self.run, record.event)
        self.version, self.hash = record.version, record.hash
        if record.request_id:
            self.requests[record.request_id] = record.version

    def follow(self, log: Log) -> Iterator[Record]:
        """Fold the run's newer events a page at a time, so that a long run takes no more memory."""
        while rows := log.stream(self.run_id, self.version, PAGE):
            yield from self.take_rows(rows)
            if len(rows) < PAGE:
                return

    def take_rows(self, rows: Iterable[Row]) -> list[Record]:
        """Fold stored rows, refusing any that is not as it was written."""
        records = []
        for row in rows:
            record = codec.decode(row)
            if record.version != self.version + 1:
                raise DamagedRun(self.run_id, self.version + 1, "the event is missing")
            if isinstance(record.event, Unreadable):
                raise DamagedRun(self.run_id, record.version, record.event.why)
            if not codec.is_sealed(row, self.hash):
                raise DamagedRun(self.run_id, record.version, "the event does not match its hash")
            self.take(record)
            records.append(record)
        return records
