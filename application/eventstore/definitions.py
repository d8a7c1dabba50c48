"""Pinned definitions: each version that a run started with is kept in the log."""

from datetime import datetime
from functools import lru_cache

import msgspec

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.drafts import Draft
from waypost.application.eventstore.experiments import EXPERIMENT_PREFIX
from waypost.application.eventstore.ports import Recorder
from waypost.domain.core.definition import Definition, digest_of
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import DefinitionPinned
from waypost.domain.registry import aggregate_for

DEFINITION_PREFIX = "pin-"


def is_run(stream: str) -> bool:
    return not stream.startswith((DEFINITION_PREFIX, EXPERIMENT_PREFIX))


class DefinitionRepository:
    def __init__(self, log: Recorder) -> None:
        self._log = log
        self._stored: set[str] = set()
        self.get = lru_cache(maxsize=256)(self._read)

    def draft_unless_stored(
        self, definition: Definition, at: datetime, caller: Caller
    ) -> list[Draft]:
        """The event that pins a definition, to store with a run's start, unless it is stored."""
        digest = definition.digest
        if digest in self._stored or self._log.last_event(DEFINITION_PREFIX + digest):
            self._stored.add(digest)
            return []
        body = msgspec.Raw(definition.body)
        pinned = DefinitionPinned(definition.name, definition.kind, digest, body)
        return [Draft(DEFINITION_PREFIX + digest, 1, "", at, caller, pinned)]

    def _read(self, digest: str) -> Definition:
        row = self._log.last_event(DEFINITION_PREFIX + digest)
        pinned = row and codec.decode(row).event
        if not isinstance(pinned, DefinitionPinned) or digest_of(pinned.body) != digest:
            raise DamagedRun(
                DEFINITION_PREFIX + digest, 1, "the pinned definition is missing or changed"
            )
        return msgspec.json.decode(pinned.body, type=aggregate_for(pinned.kind).definition)
