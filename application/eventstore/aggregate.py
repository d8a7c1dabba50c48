"""A run in memory: its state, and the end of its hash chain."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from rpds import HashTrieMap

from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.domain import registry
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import RunStarted
from waypost.domain.core.record import Record


class Aggregate(Struct, eq=False):
    id: str
    rules: registry.Rules
    state: Any
    version: int = 0
    hash: str = ""
    requests: HashTrieMap[str, int] = HashTrieMap()
    """The version of the first event of each command that came with a request id."""

    @classmethod
    def new(cls, run_id: str, definition: Definition, started: RunStarted) -> Aggregate:
        """The run as it is before its first event."""
        rules = registry.rules_for(definition.kind, started.rules)
        return cls(run_id, rules, registry.initial_state(definition, started))

    def apply(self, record: Record) -> None:
        self.state = self.rules.evolve(self.state, record.event)
        self.version, self.hash = record.version, record.hash
        if record.request_id:
            self.requests = self.requests.insert(record.request_id, record.version)

    def followed_by(self, records: list[Record]) -> Aggregate:
        """A copy of the run, with one command's records applied."""
        state, evolve, requests = self.state, self.rules.evolve, self.requests
        for record in records:
            state = evolve(state, record.event)
        first, last = records[0], records[-1]
        if first.request_id:
            requests = requests.insert(first.request_id, first.version)
        return Aggregate(self.id, self.rules, state, last.version, last.hash, requests)


def project(
    pinned: DefinitionRepository, aggregate: Aggregate | None, records: Iterable[Record]
) -> Aggregate | None:
    """Fold records into a run, or into a new one if they begin with its first."""
    for record in records:
        if aggregate is None:
            if not isinstance(started := record.event, RunStarted):
                raise DamagedRun(record.run_id, 1, "it does not begin with RunStarted")
            aggregate = Aggregate.new(record.run_id, pinned.get(started.digest), started)
        aggregate.apply(record)
    return aggregate
