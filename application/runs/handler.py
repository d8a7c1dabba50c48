"""The one way in which any run changes: decide from memory, append, and catch up if wrong."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import repeat
from os import urandom
from threading import RLock
from typing import Any, Generic

import msgspec
from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.aggregate import Held
from waypost.application.eventstore.batch import Batch
from waypost.application.eventstore.definitions import DEFINITION_PREFIX, DefinitionRepository
from waypost.application.ports import Conflict, Log
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import DamagedRun, Departure, InvalidInput, NotFound, Refused
from waypost.domain.core.events import DepartureRefused, Event, RunStarted
from waypost.domain.core.record import Record
from waypost.domain.core.run import Command, R
from waypost.domain.core.vocabulary import Kind, Mode

Decide = Callable[[Any, Any], Sequence[Event]]
ID_LENGTH = 16
MAX_CACHED_RUNS = 2_000


class RunUpdate(Struct, Generic[R], gc=False):
    """What one command did. A reply is a function of this, so a repeat can rebuild it."""

    run_id: str
    run: R
    events: Sequence[Event]
    version: int
    repeated: bool = False


class Runs:
    def __init__(
        self, log: Log, clock: Callable[[], datetime], appended: Callable[[list[Record]], None]
    ) -> None:
        self.pins = DefinitionRepository(log)
        self._log = log
        self._clock = clock
        self._appended = appended
        self._held: OrderedDict[str, Held] = OrderedDict()
        self._lock = RLock()

    def id_for(self, *key: str) -> str:
        """The id of the only run that may exist for a key, so that a race is a version conflict."""
        return sha256(codec.encode([self._log.id, *key])).hexdigest()[:ID_LENGTH]

    def exists(self, run_id: str) -> bool:
        return run_id in self._held or self._log.last(run_id) is not None

    def resolve(self, prefix: str) -> str:
        """Complete a run id that was cut short."""
        if prefix in self._held:
            return prefix
        matches = self._log.run_ids(prefix, 6) if prefix and prefix.isprintable() else []
        if len(matches) > 1:
            raise InvalidInput(
                "Ambiguous run id", f"'{prefix}' could be {', '.join(matches)}. Give more of it."
            )
        if not matches:
            raise _no_such_run(prefix)
        return matches[0]

    def resolve_as(self, prefix: str, kind: Kind, name: str | None = None) -> str:
        """Complete the id of a run that must be of one kind, and perhaps of one definition."""
        run_id = self.resolve(prefix)
        definition = self.definition_of(run_id)
        if definition.kind != kind or (name and name != definition.name):
            raise InvalidInput(
                "Wrong run",
                f"Run {run_id} is of the {definition.kind} '{definition.name}'. "
                "get_status(run_id) says how to go on with it.",
            )
        return run_id

    def start(
        self,
        definition: Definition,
        command: Command,
        caller: Caller,
        *,
        mode: Mode,
        task: str = "",
        run_id: str | None = None,
        request_id: str | None = None,
        decide: Decide | None = None,
    ) -> RunUpdate[Any]:
        """Start a run with its first command. If `run_id` exists, the command goes to that run."""
        started = RunStarted(definition.name, definition.kind, definition.digest, mode, task)
        keyed = bool(run_id or request_id)
        run_id = run_id or (self.id_for("request", request_id) if request_id else _random_id())
        with self._lock:
            while not (keyed and self.exists(run_id)):
                held = Held(run_id, definition, started)
                events = [started, *_decide(held, command, decide)]
                try:
                    return self._commit(held, events, command, caller, request_id)
                except Conflict:
                    keyed = True
            if request_id and self._hold(run_id).requests.get(request_id) == 1:
                run = self._hold(run_id).run
                if (run.definition.name, run.task, run.mode) != (definition.name, task, mode):
                    raise _reused(request_id)
            return self.execute(run_id, command, caller, request_id, decide)

    def execute(
        self,
        run_id: str,
        command: Command,
        caller: Caller,
        request_id: str | None = None,
        decide: Decide | None = None,
    ) -> RunUpdate[Any]:
        """Carry out a command. `decide` may stand in for the aggregate's, to pass it more."""
        with self._lock:
            held = self._hold(run_id)
            while True:
                if request_id and request_id in held.requests:
                    return self._repeat(held, command, request_id)
                try:
                    events = _decide(held, command, decide)
                except (Refused, NotFound, InvalidInput):
                    if self._catch_up(held):
                        continue
                    raise
                if events:
                    try:
                        return self._commit(held, events, command, caller, request_id)
                    except Conflict:
                        self._catch_up(held)
                elif not self._catch_up(held):
                    return RunUpdate(run_id, held.run, (), held.version)

    def current(self, run_id: str) -> RunUpdate[Any]:
        """A run as it stands now, whoever last wrote to it."""
        with self._lock:
            held = self._hold(run_id)
            self._catch_up(held)
            return RunUpdate(run_id, held.run, (), held.version)

    def definition_of(self, run_id: str) -> Definition:
        """The definition that a run is pinned to. It never changes, so this needs no read."""
        with self._lock:
            definition: Definition = self._hold(run_id).run.definition
            return definition

    def history(self, run_id: str, to: int | None = None) -> tuple[Held, list[Record]]:
        """Replay a run from the log alone, up to a version."""
        held = self.unfolded(run_id)
        return held, held.take_rows(self._log.stream(run_id)[:to])

    def unfolded(self, run_id: str) -> Held:
        """A stored run as it was before its first event, ready to follow the log."""
        rows = self._log.stream(run_id, 0, 1)
        if not rows or run_id.startswith(DEFINITION_PREFIX):
            raise _no_such_run(run_id)
        started = codec.decode(rows[0]).event
        if not isinstance(started, RunStarted):
            raise DamagedRun(run_id, 1, "its first event is missing or unreadable")
        return Held(run_id, self.pins.get(started.digest), started)

    def _hold(self, run_id: str) -> Held:
        if run_id not in self._held:
            held = self.unfolded(run_id)
            self._catch_up(held)
            self._keep(held)
        return self._held[run_id]

    def _keep(self, held: Held) -> None:
        self._held[held.run_id] = held
        self._held.move_to_end(held.run_id)
        if len(self._held) > MAX_CACHED_RUNS:
            self._held.popitem(last=False)

    def _catch_up(self, held: Held) -> bool:
        return sum(1 for _ in held.follow(self._log)) > 0

    def _commit(
        self,
        held: Held,
        events: Sequence[Event],
        command: Command,
        caller: Caller,
        request_id: str | None,
    ) -> RunUpdate[Any]:
        _check(caller, request_id)
        at, batch = self._clock(), Batch(caller.actor, caller.channel)
        if not held.version:
            self.pins.add_unless_stored(batch, held.run.definition, at)
        timed = zip(repeat(at), events)
        batch.add(held.run_id, held.version, held.hash, timed, command, request_id or None)
        records = batch.commit(self._log)
        for record in records:
            if record.run_id == held.run_id:
                held.take(record)
        self._keep(held)
        self._appended(records)
        return _unless_refused(RunUpdate(held.run_id, held.run, events, held.version))

    def _repeat(self, held: Held, command: Command, request_id: str) -> RunUpdate[Any]:
        first = held.requests[request_id]
        records = [codec.decode(row) for row in self._log.stream(held.run_id, first - 1)]
        if msgspec.json.decode(records[0].call) != msgspec.json.decode(codec.encode(command)):
            raise _reused(request_id)
        size = next((n for n, record in enumerate(records) if n and record.call), len(records))
        then = held if held.version == first - 1 + size else None
        then = then or self.history(held.run_id, first - 1 + size)[0]
        events = [record.event for record in records[:size]]
        return _unless_refused(
            RunUpdate(held.run_id, then.run, events, then.version, repeated=True)
        )


def _decide(held: Held, command: Command, decide: Decide | None) -> Sequence[Event]:
    try:
        return (decide or held.aggregate.decide)(held.run, command)
    except Departure as no:
        return [DepartureRefused(no.error, no.message, no.attempted, no.allowed)]


def _unless_refused(update: RunUpdate[Any]) -> RunUpdate[Any]:
    if isinstance(no := update.events[-1], DepartureRefused):
        departure = Departure(no.error, no.message, no.attempted, no.allowed)
        departure.details["run_id"] = update.run_id
        raise departure
    return update


def _check(caller: Caller, request_id: str | None) -> None:
    if caller.read_only:
        raise Refused("Read-only caller", f"'{caller.actor}' may read runs but not change them.")
    if request_id and not (len(request_id) <= 200 and request_id.isprintable()):
        raise InvalidInput("Invalid request id", "A request_id is up to 200 printable characters.")


def _random_id() -> str:
    return urandom(ID_LENGTH // 2).hex()


def _no_such_run(run_id: str) -> NotFound:
    return NotFound(
        "No such run", f"No run has the id '{run_id}'. get_status and `waypost runs` list them."
    )


def _reused(request_id: str) -> Refused:
    return Refused(
        "Request id reused",
        f"request_id '{request_id}' was already used with other arguments. Use a new one.",
    )
