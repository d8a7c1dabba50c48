"""Events on their way into the log, in one commit."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Raw

from waypost.application.eventstore import codec
from waypost.application.ports import Log, NewRow
from waypost.domain.core.events import Event
from waypost.domain.core.record import Record
from waypost.domain.core.run import Command
from waypost.domain.core.vocabulary import Channel


class Batch:
    __slots__ = ("_actor", "_channel", "_records", "_rows")

    def __init__(self, actor: str, channel: Channel) -> None:
        self._actor, self._channel = actor, channel
        self._rows: list[NewRow] = []
        self._records: list[Record] = []

    def add(
        self,
        run_id: str,
        version: int,
        previous: str,
        events: Iterable[tuple[datetime, Event]],
        command: Command | None = None,
        request_id: str | None = None,
    ) -> None:
        """Chain events to a run that ends at `version`, with the hash `previous`."""
        call = Raw(codec.encode(command)) if command else None
        for at, event in events:
            version += 1
            draft = codec.Draft(at, self._actor, self._channel, event, call, request_id)
            row, record = codec.seal(draft, run_id, version, previous)
            self._rows.append(row)
            self._records.append(record)
            previous, call, request_id = record.hash, None, None

    def commit(self, log: Log) -> list[Record]:
        """Raises `Conflict` if any of its runs has grown meanwhile."""
        for record, position in zip(self._records, log.append(self._rows), strict=True):
            record.position = position
        return self._records
