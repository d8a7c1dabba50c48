"""The one way in which any run changes: decide from memory, append, and catch up if wrong."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import repeat, takewhile
from threading import RLock
from typing import Any

from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.eventstore import codec, run_ids
from waypost.application.eventstore.aggregate import Aggregate
from waypost.application.eventstore.application import MAX_CACHED_RUNS, WaypostApplication
from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.application.eventstore.drafts import draft
from waypost.application.eventstore.ports import Conflict, Recorder
from waypost.application.evidence.work_folders import WorkFolders
from waypost.application.runs import repeats
from waypost.application.runs.update import Decide, RunUpdate
from waypost.domain import registry
from waypost.domain.code import CodeWanted
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import Departure, InvalidInput, NotFound, Refused, StoreError
from waypost.domain.core.events import DepartureRefused, Draw, Event, RequestAcknowledged
from waypost.domain.core.record import Record
from waypost.domain.core.run import Command, with_code
from waypost.domain.core.vocabulary import Kind, Mode


class Runs:
    def __init__(
        self,
        application: WaypostApplication,
        log: Recorder,
        pinned: DefinitionRepository,
        clock: Callable[[], datetime],
        work_folders: WorkFolders,
    ) -> None:
        self._application = application
        self._repository = application.repository
        self._log = log
        self._pinned = pinned
        self._clock = clock
        self._work_folders = work_folders
        self._lock = RLock()
        self.definition_of = lru_cache(MAX_CACHED_RUNS)(self._definition_of)
        """The definition that a run is pinned to. It never changes, and a step asks often."""

    def id_for(self, *key: str) -> str:
        return run_ids.derived_id(self._log.store_id, *key)

    def exists(self, run_id: str) -> bool:
        return self._repository.is_cached(run_id) or self._log.last_event(run_id) is not None

    def resolve(self, prefix: str) -> str:
        """Complete a run id that was cut short."""
        return prefix if self._repository.is_cached(prefix) else run_ids.complete(self._log, prefix)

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
        asked: Mode | str | None = None,
        folder: str | None = None,
        draw: Draw | None = None,
    ) -> RunUpdate[Any]:
        """Start a run with its first command. If `run_id` exists, the command goes to that run.

        `asked` is the mode that the caller named, which a repeat must be satisfied with.
        `folder` is the work folder, if that is not the project's.
        """
        started = registry.start(definition, mode, task)
        if registry.aggregate_for(definition.kind).is_about_code:
            folder, code = self._work_folders.at_start(caller, folder)
            started = replace(started, folder=folder, code=code, draw=draw)
        keyed = bool(run_id or request_id)
        run_id = run_id or (
            self.id_for("request", request_id) if request_id else run_ids.random_id()
        )
        with self._lock:
            conflicts = 0
            while not ((keyed or conflicts) and self.exists(run_id)):
                if conflicts > 1:  # one may be over pinning the definition
                    raise _nothing_to_catch_up(run_id)
                aggregate = Aggregate(run_id, definition, started)
                try:
                    events = [started, *_decide(aggregate, command, decide)]
                except CodeWanted:
                    command = replace(command, code=started.code)
                    continue
                try:
                    return self._commit(aggregate, events, command, caller, request_id)
                except Conflict:
                    conflicts += 1
            if request_id and self._repository.get(run_id).requests.get(request_id) == 1:
                run = self._repository.get(run_id).state
                repeats.require_same_start(run, definition.name, task, asked, request_id)
            return self.execute(run_id, command, caller, request_id, decide)

    def execute(
        self,
        run_id: str,
        command: Command,
        caller: Caller,
        request_id: str | None = None,
        decide: Decide | None = None,
        acknowledge: bool = True,
    ) -> RunUpdate[Any]:
        """Carry out a command. `decide` may stand in for the aggregate's, to pass it more.

        A command that changes nothing still uses up its request id, unless `acknowledge` is false.
        """
        while True:
            try:
                return self._execute(run_id, command, caller, request_id, decide, acknowledge)
            except CodeWanted as wanted:  # git is slow, so it is asked outside the lock
                code = self._work_folders.code(self.current(run_id).run, caller, wanted.worktree)
                command = with_code(command, wanted, code)

    def _execute(
        self,
        run_id: str,
        command: Command,
        caller: Caller,
        request_id: str | None,
        decide: Decide | None,
        acknowledge: bool,
    ) -> RunUpdate[Any]:
        with self._lock:
            aggregate = self._repository.get(run_id)
            while True:
                if request_id and request_id in aggregate.requests:
                    return self._repeat(aggregate, command, request_id)
                try:
                    events = _decide(aggregate, command, decide)
                except (Refused, NotFound, InvalidInput):
                    if self._repository.fast_forward(aggregate):
                        continue
                    raise
                if events or (request_id and acknowledge and not caller.read_only):
                    try:
                        return self._commit(aggregate, events, command, caller, request_id)
                    except Conflict as conflict:
                        if not self._repository.fast_forward(aggregate):
                            raise _nothing_to_catch_up(run_id) from conflict
                elif not self._repository.fast_forward(aggregate):
                    return RunUpdate(run_id, aggregate.state, (), aggregate.version)

    def started_by(self, request_id: str | None) -> Definition | None:
        """The pinned definition of the run that a request started, if it has been made before."""
        run_id = request_id and self.id_for("request", request_id)
        return self.definition_of(run_id) if run_id and self.exists(run_id) else None

    def current(self, run_id: str) -> RunUpdate[Any]:
        """A run as it stands now, whoever last wrote to it."""
        with self._lock:
            aggregate = self._repository.get(run_id)
            self._repository.fast_forward(aggregate)
            return RunUpdate(run_id, aggregate.state, (), aggregate.version)

    def _definition_of(self, run_id: str) -> Definition:
        with self._lock:
            definition: Definition = self._repository.get(run_id).state.definition
            return definition

    def history(self, run_id: str, to: int | None = None) -> tuple[Aggregate, list[Record]]:
        """Replay a run from the log alone, up to a version."""
        aggregate = self.at(run_id, 1)
        records = list(self._application.events.get(run_id, lte=to))
        return self._repository.project(aggregate, records[1:]), records

    def at(self, run_id: str, version: int) -> Aggregate:
        """A run as it was at a version. It is the caller's own copy."""
        return self._repository.get(run_id, version=version)

    def events(self, run_id: str, after: int = 0, last_hash: str | None = None) -> Iterator[Record]:
        return self._application.events.get(run_id, gt=after, last_hash=last_hash)

    def _commit(
        self,
        aggregate: Aggregate,
        events: Sequence[Event],
        command: Command,
        caller: Caller,
        request_id: str | None,
    ) -> RunUpdate[Any]:
        _check(caller, request_id)
        at, run_id, is_new = self._clock(), aggregate.id, not aggregate.version
        stored = events or [RequestAcknowledged()]
        drafts = draft(
            run_id, aggregate.version, aggregate.hash, zip(repeat(at), stored),
            caller, codec.encode(command), request_id or None,
        )  # fmt: skip
        if is_new:
            drafts[:0] = self._pinned.draft_unless_stored(aggregate.state.definition, at, caller)
        for record in self._application.save(*drafts)[-len(stored) :]:
            aggregate.apply(record)
        if is_new:
            self._repository.cache.put(run_id, aggregate)
        return _unless_refused(RunUpdate(run_id, aggregate.state, events, aggregate.version))

    def _repeat(self, aggregate: Aggregate, command: Command, request_id: str) -> RunUpdate[Any]:
        records = self.events(aggregate.id, aggregate.requests[request_id] - 1)
        first = next(records)
        repeats.require_same_command(first.call, command, request_id)
        events = [first.event, *(r.event for r in takewhile(lambda r: not r.call, records))]
        version = first.version + len(events) - 1
        if isinstance(first.event, RequestAcknowledged):
            events = []
        then = aggregate if aggregate.version == version else self.at(aggregate.id, version)
        return _unless_refused(RunUpdate(then.id, then.state, events, version, repeated=True))


def _decide(aggregate: Aggregate, command: Command, decide: Decide | None) -> Sequence[Event]:
    try:
        return (decide or aggregate.rules.decide)(aggregate.state, command)
    except Departure as no:
        return [DepartureRefused(no.error, no.message, no.attempted, no.allowed)]


def _unless_refused(update: RunUpdate[Any]) -> RunUpdate[Any]:
    if update.events and isinstance(no := update.events[-1], DepartureRefused):
        departure = Departure(no.error, no.message, no.attempted, no.allowed)
        departure.details["run_id"] = update.run_id
        raise departure
    return update


def _check(caller: Caller, request_id: str | None) -> None:
    caller.require_undriven()
    if caller.read_only:
        raise Refused("Read-only caller", f"'{caller.actor}' may read runs but not change them.")
    if request_id and not (len(request_id) <= 200 and request_id.isprintable()):
        raise InvalidInput("Invalid request id", "A request_id is up to 200 printable characters.")


def _nothing_to_catch_up(run_id: str) -> StoreError:
    return StoreError(
        "Store unavailable",
        f"The store refused an event of run {run_id} as a duplicate, but holds no newer one. "
        "Nothing was recorded. Check it with `waypost audit`, or restore it from a backup.",
    )
