"""The one way in which any run changes: decide from memory, append, and catch up if wrong.

Commands that arrive together share one commit. They are decided in turn, each on the state that
the one before it leads to, and no run in the cache changes until the commit is durable.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from threading import RLock, get_ident
from typing import Any

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.aggregate import Aggregate
from waypost.application.eventstore.application import WaypostApplication
from waypost.application.eventstore.batching import BatchQueue
from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.application.eventstore.drafts import draft
from waypost.application.eventstore.ports import Conflict
from waypost.application.eventstore.streams import Sealed
from waypost.application.runs import repeats
from waypost.application.runs.update import Decide, InCallersThread, RunUpdate
from waypost.domain.core.errors import (
    Departure,
    InvalidInput,
    NotFound,
    Refused,
    StoreError,
    WaypostError,
)
from waypost.domain.core.events import DepartureRefused, Event, RequestAcknowledged, RunStarted
from waypost.domain.core.run import Command


class Request(Struct, eq=False):
    """A command for a run, and later its outcome."""

    run_id: str
    command: Command
    caller: Caller
    request_id: str | None
    decide: Decide | None
    acknowledge: bool = True
    start: tuple[Aggregate, RunStarted] | None = None
    """For a new run, its state before any event, and its first event."""
    outcome: RunUpdate[Any] | Exception | None = None

    def is_repeat_in(self, run: Aggregate) -> bool:
        return bool(self.request_id) and self.request_id in run.requests


class _Change(Struct):
    """A command's events, ready to be stored, and the run as it will be then."""

    request: Request
    events: Sequence[Event]
    sealed: Sealed
    after: Aggregate


class Writer:
    def __init__(
        self,
        application: WaypostApplication,
        pinned: DefinitionRepository,
        clock: Callable[[], datetime],
    ) -> None:
        self._application = application
        self._repository = application.repository
        self._pinned = pinned
        self._clock = clock
        self._queue = BatchQueue(self._serve)
        self._serving: int | None = None
        """The thread that is writing. If it joined the queue, it would wait for itself."""
        self.lock = RLock()
        """Held by whoever reads or changes the cached runs."""

    def write(self, request: Request) -> RunUpdate[Any]:
        """Carry out a request durably. Raises `Conflict` only if a new run's id is taken."""
        if type(request.decide) is InCallersThread or self._serving == get_ident():
            self._serve([request])
        else:
            self._queue.submit(request)
        outcome, request.outcome = request.outcome, None
        if not isinstance(outcome, RunUpdate):
            raise outcome or _interrupted()
        if outcome.events and isinstance(no := outcome.events[-1], DepartureRefused):
            departure = Departure(no.error, no.message, no.attempted, no.allowed)
            departure.details["run_id"] = outcome.run_id
            raise departure
        return outcome

    def _serve(self, requests: list[Request]) -> None:
        with self.lock:
            outer, self._serving = self._serving, get_ident()
            try:
                if len(requests) > 1:
                    self._write_together(requests)
                for request in requests:
                    try:
                        if request.outcome is None:
                            self._write_alone(request)
                    except Exception as error:  # noqa: BLE001 - `write` raises it for its caller
                        request.outcome = error
            finally:
                self._serving = outer

    def _write_together(self, requests: list[Request], retry: bool = True) -> None:
        """Give an outcome to the requests that can share a commit, and leave the rest."""
        changes: list[_Change] = []
        latest: dict[str, Aggregate] = {}
        for request in requests:
            with suppress(Exception):  # it is raised again when the request is written alone
                run = latest.get(request.run_id) or self._run_of(request)
                is_taken = request.is_repeat_in(run) or (request.start and run.version)
                if not is_taken and (change := self._decide(request, run)):
                    changes.append(change)
                    latest[run.id] = change.after
        try:
            if changes:
                self._commit(changes)
        except Conflict:
            if retry and sum(map(self._catch_up, latest)):
                self._write_together(requests, retry=False)
        except StoreError as error:  # the commit may have gone through, so it is not tried again
            for change in changes:
                change.request.outcome = error

    def _write_alone(self, request: Request) -> None:
        """Write one request. Before refusing or doing nothing, catch up: no conflict would show
        staleness."""
        run, catch_up = self._run_of(request), self._repository.fast_forward
        while request.outcome is None:
            if request.is_repeat_in(run):
                request.outcome = self._repeat(request, run)
                return
            try:
                if change := self._decide(request, run):
                    self._commit([change])
                elif not catch_up(run):
                    request.outcome = RunUpdate(run.id, run.state, (), run.version)
            except (Refused, NotFound, InvalidInput):
                if request.start or not catch_up(run):
                    raise
            except Conflict as conflict:
                if request.start:
                    raise
                if not catch_up(run):
                    raise nothing_to_catch_up(run.id) from conflict

    def _run_of(self, request: Request) -> Aggregate:
        return request.start[0] if request.start else self._repository.get(request.run_id)

    def _catch_up(self, run_id: str) -> bool:
        with suppress(WaypostError):  # such as a run that is new or damaged
            return self._repository.fast_forward(self._repository.get(run_id))
        return False

    def _decide(self, request: Request, run: Aggregate) -> _Change | None:
        """None if there is nothing to store."""
        command, caller, request_id = request.command, request.caller, request.request_id or None
        try:
            events = (request.decide or run.rules.decide)(run.state, command)
        except Departure as no:
            events = [DepartureRefused(no.error, no.message, no.attempted, no.allowed)]
        if request.start:
            events = [request.start[1], *events]
        if not (events or (request_id and request.acknowledge and not caller.read_only)):
            return None
        _require_allowed(caller, request_id)
        at, stored = self._clock(), events or [RequestAcknowledged()]
        timed = [(at, event) for event in stored]
        drafts = draft(
            run.id, run.version, run.hash, timed, caller, codec.encode(command), request_id
        )
        if request.start:
            drafts[:0] = self._pinned.draft_unless_stored(run.state.definition, at, caller)
        sealed = self._application.events.seal(drafts)
        return _Change(request, events, sealed, run.followed_by(sealed.records[-len(stored) :]))

    def _commit(self, changes: list[_Change]) -> None:
        self._application.save(*[change.sealed for change in changes])
        for change in changes:
            run = change.after
            self._repository.cache.put(run.id, run)
            change.request.outcome = RunUpdate(run.id, run.state, change.events, run.version)

    def _repeat(self, request: Request, run: Aggregate) -> RunUpdate[Any]:
        """Rebuild from the log what a request gave the first time."""
        assert request.request_id
        records = self._application.events.get(run.id, gt=run.requests[request.request_id] - 1)
        events, version = repeats.first_result(records, request.command, request.request_id)
        then = run if run.version == version else self._repository.get(run.id, version=version)
        return RunUpdate(run.id, then.state, events, version, repeated=True)


def nothing_to_catch_up(run_id: str) -> StoreError:
    return StoreError(
        "Store unavailable",
        f"The store refused an event of run {run_id} as a duplicate, but holds no newer one. "
        "Nothing was recorded. Check it with `waypost audit`, or restore it from a backup.",
    )


def _require_allowed(caller: Caller, request_id: str | None) -> None:
    if caller.read_only or caller.driven:
        caller.require_undriven()
        raise Refused("Read-only caller", f"'{caller.actor}' may read runs but not change them.")
    if request_id and not (len(request_id) <= 200 and request_id.isprintable()):
        raise InvalidInput("Invalid request id", "A request_id is up to 200 printable characters.")


def _interrupted() -> StoreError:
    return StoreError(
        "Store unavailable",
        "The thread that was writing this call was interrupted, so the call may or may not be "
        "recorded. Repeat it with the same request_id, or look at the run first.",
    )
