"""Finding, starting, changing and replaying runs of any kind."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.eventstore import run_ids
from waypost.application.eventstore.aggregate import Aggregate
from waypost.application.eventstore.application import MAX_CACHED_RUNS, WaypostApplication
from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.application.eventstore.ports import Conflict, Recorder
from waypost.application.evidence.work_folders import WorkFolders
from waypost.application.runs import repeats
from waypost.application.runs.update import Decide, RunUpdate
from waypost.application.runs.writer import Request, Writer, nothing_to_catch_up
from waypost.domain import registry
from waypost.domain.code import CodeWanted
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Draw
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
        self._work_folders = work_folders
        self._writer = Writer(application, pinned, clock)
        self._lock = self._writer.lock
        self.definition_of = lru_cache(MAX_CACHED_RUNS)(self._definition_of)
        """The definition that a run is pinned to. It is cached, since it never changes and is often
        read."""

    def id_for(self, *key: str) -> str:
        return run_ids.derived_id(self._log.store_id, *key)

    def exists(self, run_id: str) -> bool:
        return self._repository.is_cached(run_id) or self._log.last_event(run_id) is not None

    def resolve(self, prefix: str) -> str:
        """Resolve a prefix to a full run id."""
        return prefix if self._repository.is_cached(prefix) else run_ids.complete(self._log, prefix)

    def resolve_as(self, prefix: str, kind: Kind, name: str | None = None) -> str:
        """Resolve a prefix to the id of a run that must be of one kind, and perhaps of one
        definition."""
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

        `asked` is the mode that the caller named, which the run must satisfy if this is a repeat.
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
        start, conflicts = (Aggregate.new(run_id, definition, started), started), 0
        while not ((keyed or conflicts) and self.exists(run_id)):
            if conflicts > 1:  # the first conflict may have been over pinning the definition
                raise nothing_to_catch_up(run_id)
            try:
                request = Request(run_id, command, caller, request_id, decide, start=start)
                return self._writer.write(request)
            except CodeWanted:
                command = replace(command, code=started.code)
            except Conflict:
                conflicts += 1
        if request_id:
            with self._lock:
                run = self._repository.get(run_id)
            if run.requests.get(request_id) == 1:
                repeats.require_same_start(run.state, definition.name, task, asked, request_id)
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
                request = Request(run_id, command, caller, request_id, decide, acknowledge)
                return self._writer.write(request)
            except CodeWanted as wanted:  # git is slow, so it is asked outside the lock
                code = self._work_folders.code(self.current(run_id).run, caller, wanted.worktree)
                command = with_code(command, wanted, code)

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
