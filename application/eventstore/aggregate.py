"""A run in memory: its state, and where its chain of events ends."""

from collections.abc import Iterable
from typing import Any

from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.domain import registry
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import RunStarted
from waypost.domain.core.record import Record


class Aggregate:
    __slots__ = ("hash", "id", "requests", "rules", "state", "version")

    def __init__(self, run_id: str, definition: Definition, started: RunStarted) -> None:
        """The run as it is before its first event."""
        self.id = run_id
        self.rules = registry.rules_for(definition.kind, started.rules)
        self.state: Any = registry.initial_state(definition, started)
        self.version = 0
        self.hash = ""
        self.requests: dict[str, int] = {}
        """The version of the first event of each command that came with a request id."""

    def apply(self, record: Record) -> None:
        self.state = self.rules.evolve(self.state, record.event)
        self.version, self.hash = record.version, record.hash
        if record.request_id:
            self.requests[record.request_id] = record.version


def project(
    pinned: DefinitionRepository, aggregate: Aggregate | None, records: Iterable[Record]
) -> Aggregate | None:
    """Fold records into a run, or into a new one if they begin with its first."""
    for record in records:
        if aggregate is None:
            if not isinstance(started := record.event, RunStarted):
                raise DamagedRun(record.run_id, 1, "it does not begin with RunStarted")
            aggregate = Aggregate(record.run_id, pinned.get(started.digest), started)
        aggregate.apply(record)
    return aggregate
