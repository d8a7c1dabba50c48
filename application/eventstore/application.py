"""The eventsourcing library's Application, and the parts of it that waypost subclasses.

The library's types describe its own dataclasses, where waypost passes Structs with the same
fields (see `ports.py`). That is the reason for each `type: ignore` and `Any` here.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from eventsourcing.application import AggregateNotFoundError, Application, Repository
from eventsourcing.persistence import EventStore, JSONTranscoder, Mapper
from eventsourcing.utils import Environment, EnvType

from waypost.application.eventstore import codec, streams
from waypost.application.eventstore.aggregate import Aggregate, project
from waypost.application.eventstore.definitions import DefinitionRepository, is_run
from waypost.application.eventstore.drafts import Draft
from waypost.application.eventstore.paging import PAGE
from waypost.application.eventstore.ports import Recorder
from waypost.application.eventstore.run_ids import no_such_run
from waypost.application.eventstore.streams import Sealed
from waypost.domain.core.record import Record

MAX_CACHED_RUNS = 2_000


class SealingMapper(Mapper[str]):
    """Stores Structs as hashed JSON, under the registry's topics in place of class paths."""

    to_stored_event: Any = staticmethod(codec.seal)
    to_domain_event: Any = staticmethod(codec.decode)


class ChainedEventStore(EventStore[str]):
    """Links each event to the one before it when it writes, and checks the link when it reads."""

    mapper: SealingMapper
    recorder: Any

    def seal(self, drafts: Sequence[Draft]) -> Sealed:
        return streams.seal(drafts, self.mapper.to_stored_event, self.mapper.to_domain_event)

    def put(self, batch: Sequence[Sealed]) -> list[Record]:  # type: ignore[override]
        return streams.insert(self.recorder, batch)

    def get(  # type: ignore[override]
        self,
        originator_id: str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        last_hash: str | None = None,
    ) -> Iterator[Record]:
        last_hash, decode = last_hash if gt else "", self.mapper.to_domain_event
        return streams.read(self.recorder, originator_id, gt or 0, last_hash, lte, decode)


class RunRepository(Repository[str]):
    """A cached run is not fast-forwarded when it is fetched, so that a step reads nothing.

    A caller that decides from it must call `fast_forward` on a conflict, and before trusting a
    refusal.
    """

    event_store: ChainedEventStore
    cache: Any

    def __init__(self, events: ChainedEventStore, pinned: DefinitionRepository) -> None:
        super().__init__(
            events, cache_maxsize=MAX_CACHED_RUNS, fastforward=False, deepcopy_from_cache=False
        )
        self.project: Any = partial(project, pinned)

    def get(self, run_id: str, *, version: int | None = None) -> Aggregate:  # type: ignore[override]
        if not is_run(run_id):
            raise no_such_run(run_id)
        try:
            aggregate: Any = super().get(run_id, version=version, projector_func=self.project)
        except AggregateNotFoundError:
            raise no_such_run(run_id) from None
        return aggregate  # type: ignore[no-any-return]

    def is_cached(self, run_id: str) -> bool:
        return run_id in self.cache.cache

    def fast_forward(self, aggregate: Aggregate) -> bool:
        """Fold what other processes have appended to a run, and say whether there was anything."""
        version = aggregate.version
        newer = self.event_store.get(aggregate.id, gt=version, last_hash=aggregate.hash)
        self.project(aggregate, newer)
        return aggregate.version > version


class WaypostApplication(Application[str]):
    name = "waypost"
    log_section_size = PAGE

    events: ChainedEventStore
    repository: RunRepository

    def __init__(
        self,
        recorder: Recorder,
        pinned: DefinitionRepository,
        notify: Callable[[list[Record]], None],
    ) -> None:
        """`notify` is given the records of each commit."""
        self._recorder, self._pinned, self._on_commit = recorder, pinned, notify
        super().__init__()

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        """Empty, since the library would otherwise take settings from the process's variables."""
        return Environment(name, {})

    def construct_mapper(self) -> SealingMapper:
        return SealingMapper(JSONTranscoder())

    def construct_recorder(self) -> Any:
        return self._recorder

    def construct_event_store(self) -> ChainedEventStore:
        return ChainedEventStore(self.mapper, self.recorder)

    def construct_repository(self) -> RunRepository:
        return RunRepository(self.events, self._pinned)

    def save(self, *batch: Sealed) -> list[Record]:  # type: ignore[override]
        """Store the events of one or more commands in one transaction, with one disk sync."""
        records = self.events.put(batch)
        self._on_commit(records)
        return records
