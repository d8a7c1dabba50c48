"""Choosing events from the log, and the one form in which they are shown and exported."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from typing import get_args

from msgspec import Struct
from msgspec.structs import asdict

from waypost.application.analytics.statistics import unknown_definition
from waypost.application.eventstore import codec
from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.definitions import is_run
from waypost.application.eventstore.paging import pages, run_pages
from waypost.application.eventstore.ports import Keys, Notification
from waypost.application.workspace import Workspace
from waypost.domain.core import events
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Kind
from waypost.domain.registry import CORE_TOPICS, aggregate_for, topic_of

Data = Callable[[Record], dict[str, object]]


class Selection(Struct, frozen=True, kw_only=True):
    """A filter. An event must meet every condition that is given. Both time bounds are
    inclusive."""

    run: str | None = None
    definition: str | None = None
    types: tuple[str, ...] = ()
    actor: str | None = None
    since: datetime | None = None
    until: datetime | None = None


def data_of(record: Record, key: bytes | None = None) -> dict[str, object]:
    """Return all of an event's fields, including defaults. Without a key, sealed ones are None."""
    event = record.event
    if not _may_be_sealed(type(event)):
        return asdict(event)
    from waypost.application.dialogues.revealing import reveal

    return asdict(event) | reveal(event, key)


def data_with_values(keys: Keys) -> Data:
    key_of = keys.all().get
    return lambda record: data_of(record, key_of(record.run_id))


class History:
    """A reader that continues from where it stopped. `damaged` lists changed or missing events."""

    def __init__(self, workspace: Workspace, selection: Selection) -> None:
        self.damaged: dict[str, int] = {}
        self._workspace = workspace
        self._selection = selection
        self._run_id = selection.run and workspace.runs.resolve(selection.run)
        self._types = {_type_named(name) for name in selection.types}
        self._chains = Chains(workspace.log)
        self._definition_of = lru_cache(maxsize=4096)(self._look_up_definition)
        self._position = 0
        self._versions: dict[str, int] = {}
        if (name := selection.definition) and not self._is_known(name):
            raise unknown_definition(workspace, name)

    def more(self) -> Iterator[list[Record]]:
        """Yield the selected events that have not been returned yet, a page at a time."""
        head = self._workspace.log.max_notification_id()
        if head > self._position:
            yield from self._between(self._position, head)
            self._position = head

    def last(self, count: int) -> list[Record]:
        """Return the latest selected events, reading back from the end in growing ranges."""
        until = self._position = self._workspace.log.max_notification_id()
        found: list[Record] = []
        stretch = until if self._run_id else count
        while until and len(found) < count:
            after = max(0, until - stretch)
            earlier: list[Record] = []
            self._versions = {}  # each range comes before the one that was read last
            for page in self._between(after, until):
                earlier = [*earlier, *page][-count:]
            found, until, stretch = [*earlier, *found][-count:], after, 4 * stretch
        self._versions = {}
        return found

    def _between(self, after: int, until: int) -> Iterator[list[Record]]:
        log = self._workspace.log
        if self._run_id:
            for page in run_pages(log, self._run_id, self._versions.get(self._run_id)):
                yield self._choose([row for row in page if after < row.id <= until], not after)
        else:
            yield from (self._choose(rows, not after) for rows in pages(log, after, until))

    def _choose(self, rows: list[Notification], from_start: bool) -> list[Record]:
        records = [codec.decode(row) for row in rows]
        for verified in self._chains.verify(rows, records):
            run_id, version = verified.run_id, verified.version
            if version - 1 != self._versions.get(run_id, 0 if from_start else version - 1):
                self.damaged.setdefault(run_id, self._versions.get(run_id, 0) + 1)
            elif type(verified.event) is events.Unreadable:
                self.damaged.setdefault(run_id, version)
            self._versions[run_id] = version
        return [record for record in records if self._is_chosen(record)]

    def _is_chosen(self, record: Record) -> bool:
        wanted = self._selection
        return (
            (not self._types or record.type in self._types)
            and wanted.actor in (None, record.actor)
            and (wanted.since is None or record.at >= wanted.since)
            and (wanted.until is None or record.at <= wanted.until)
            and (not wanted.definition or wanted.definition == self._definition_of(record.run_id))
        )

    def _look_up_definition(self, run_id: str) -> str | None:
        if not is_run(run_id):
            row = self._workspace.log.last_event(run_id)
            return getattr(row and codec.decode(row).event, "definition", None)
        run = self._workspace.overview.read(lambda overview: overview.runs.get(run_id))
        return run.definition if run else None

    def _is_known(self, name: str) -> bool:
        has_run = self._workspace.overview.read(lambda overview: overview.totals.get(name))
        return bool(has_run or self._workspace.library.get(name))


@cache
def _may_be_sealed(event: type[events.Event]) -> bool:
    return event is not events.Unreadable and topic_of(event).startswith("dialogue.")


def _type_named(name: str) -> str:
    """Resolve an event type's name. Core types are tried first, to avoid importing the
    aggregates."""
    known: list[type] = [events.Unreadable, *CORE_TOPICS.values()]
    for kind in (None, *get_args(Kind)):
        known += aggregate_for(kind).topics.values() if kind else ()
        for event in known:
            if event.__name__.lower() == name.strip().lower():
                return event.__name__
    names = ", ".join(sorted({event.__name__ for event in known}))
    raise InvalidInput("Unknown type", f"No type of event is named '{name}'. Known: {names}.")
