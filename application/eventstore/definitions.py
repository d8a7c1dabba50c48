"""Pinned definitions: each version that a run started with is kept in the log."""

from datetime import datetime
from functools import lru_cache

import msgspec

from waypost.application.eventstore import codec
from waypost.application.eventstore.batch import Batch
from waypost.application.ports import Log
from waypost.domain.core.definition import Definition, digest_of
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import DefinitionPinned
from waypost.domain.registry import aggregate_for

DEFINITION_PREFIX = "pin-"


class DefinitionRepository:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._stored: set[str] = set()
        self.get = lru_cache(maxsize=256)(self._read)

    def add_unless_stored(self, batch: Batch, definition: Definition, at: datetime) -> None:
        digest = definition.digest
        if digest in self._stored or self._log.last(DEFINITION_PREFIX + digest):
            self._stored.add(digest)
            return
        body = msgspec.Raw(definition.body)
        pinned = DefinitionPinned(definition.name, definition.kind, digest, body)
        batch.add(DEFINITION_PREFIX + digest, 0, "", [(at, pinned)])

    def _read(self, digest: str) -> Definition:
        row = self._log.last(DEFINITION_PREFIX + digest)
        pinned = row and codec.decode(row).event
        if not isinstance(pinned, DefinitionPinned) or digest_of(pinned.body) != digest:
            raise DamagedRun(
                DEFINITION_PREFIX + digest, 1, "the pinned definition is missing or changed"
            )
        return msgspec.json.decode(pinned.body, type=aggregate_for(pinned.kind).definition)
