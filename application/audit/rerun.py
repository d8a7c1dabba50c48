"""Replaying a run's recorded commands against a definition. Nothing is executed or stored.

Against the pinned definition, this shows whether the run followed the rules. Against an edited one,
it shows what the edit would have changed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import zip_longest
from operator import or_

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from waypost.application.runs.update import Decide
from waypost.domain import registry
from waypost.domain.code import CodeWanted, Untied
from waypost.domain.core import events, observations
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.events import Event
from waypost.domain.core.observations import Join, ToolUse
from waypost.domain.core.record import Record
from waypost.domain.core.run import Command, Run, with_code
from waypost.domain.core.vocabulary import Kind, Mode

_TURNS = (events.Verdict, events.DepartureRefused, events.RunFinished, events.RunPaused)
_SUBJECTS = ("step", "action", "line")
_DECISIVE = (*_SUBJECTS, "result", "evidence", "why", "outcome", "goto", "round")
"""The fields that say which way a run went. The rest is wording or detail."""


class Fork(Struct, frozen=True):
    """The first difference between the recorded and the replayed events. None means no more
    events."""

    version: int
    step: str | None
    recorded: Event | None
    decided: Event | None


class UnreadableCommand(Exception):
    def __init__(self, version: int, why: str) -> None:
        super().__init__(why)
        self.version = version


def first_fork(
    records: Iterable[Record],
    definition: Definition,
    mode: Mode,
    decide: Decide | None,
    counts: Callable[[Event], bool],
    pinned: Definition | None = None,
) -> Fork | None:
    """Find the first difference among the events that `counts` selects.

    The run is decided under the rules that it started with. If `definition` is an edit, `pinned` is
    the original. With no `decide`, this only checks that the events fold. Raises
    `UnreadableCommand`.
    """
    records = iter(records)
    opening = next(records)
    started = opening.event
    assert isinstance(started, events.RunStarted)
    rules = max(started.rules, definition.oldest_rules)
    evolve = registry.rules_for(definition.kind, rules).evolve
    run = registry.initial_state(definition, replace(started, mode=mode, rules=rules))
    as_recorded = registry.initial_state(pinned, started) if pinned else None
    for first, caused in _commands(opening, records):
        recorded, command = [record.event for record in caused], _command(definition.kind, first)
        if recorded == [events.RequestAcknowledged()]:
            continue  # like a call with no request id that changed nothing, and so left no record
        if as_recorded:
            command = registry.aggregate_for(definition.kind).renumbered(command, as_recorded, run)
            as_recorded = reduce(evolve, recorded, as_recorded)
        try:
            if isinstance(command, Join | ToolUse):
                decided = _observed(run, command, recorded)
            else:
                decided = _attempt(decide, run, command) if decide else _possible(run, recorded)
            if decided != recorded and (fork := _compare(first, caused, decided, run, counts)):
                return fork
            run = reduce(evolve, decided, run)
        except LookupError as error:
            unknown = _refusal("Unknown step", f"The definition has no {error}.")
            return Fork(first.version, run.step, next(iter(recorded), None), unknown)
    return None


def is_on_path(event: Event) -> bool:
    """Whether an event says which way a run went, or what it did outside."""
    about_a_step = any(hasattr(event, name) for name in _SUBJECTS)
    return isinstance(event, _TURNS) or (about_a_step and not isinstance(event, events.Bookkeeping))


def _commands(first: Record, rest: Iterable[Record]) -> Iterator[tuple[Record, Sequence[Record]]]:
    """Yield the record that holds each command, with the events that the command caused."""
    caused: list[Record] = []
    for record in rest:
        if record.call:
            yield first, caused
            first, caused = record, []
        caused.append(record)
    yield first, caused


def _command(kind: Kind, first: Record) -> Command:
    if not first.call:
        raise UnreadableCommand(first.version, "there is none")
    try:
        return _decoder(kind)(first.call)
    except msgspec.DecodeError as error:
        raise UnreadableCommand(first.version, str(error)) from error


@cache
def _decoder(kind: Kind) -> Callable[[msgspec.Raw], Command]:
    commands = (*registry.CORE_COMMANDS, *registry.aggregate_for(kind).commands)
    return msgspec.json.Decoder(reduce(or_, commands)).decode


def _observed(run: Run, command: Join | ToolUse, recorded: list[Event]) -> list[Event]:
    """Return the events that a hook may add. The step is taken from the recorded event.

    The hook read that step from the listing, not from the run's state.
    """
    if isinstance(command, Join):
        return observations.join(command)
    if run.definition.name == observations.EVERYDAY and run.mode is Mode.OBSERVE:
        return observations.everyday_step(command, () if run.finished else None)
    first = next(iter(recorded), None)
    return observations.during_step(_step_of(first) or "", getattr(first, "instance", ""), command)


def _attempt(decide: Decide, run: Run, command: Command) -> list[Event]:
    try:
        return list(decide(run, command))
    except CodeWanted as wanted:  # for example, when an edit adds a check
        return _attempt(decide, run, with_code(command, wanted, Untied("No tree was taken then.")))
    except WaypostError as no:
        return [_refusal(no.error, no.message)]


def _possible(run: Run, recorded: list[Event]) -> list[Event]:
    """Return the longest prefix of the events that the rules common to all kinds allow."""
    finished = run.finished
    for n, event in enumerate(recorded):
        if isinstance(event, events.RunFinished | events.RunReopened):
            finished = isinstance(event, events.RunFinished)
        elif isinstance(event, events.RunStarted | events.DefinitionPinned) or (
            finished and isinstance(event, events.ActionOpened | events.ActionClosed)
        ):
            return recorded[:n]
    return recorded


def _compare(
    first: Record,
    caused: Sequence[Record],
    decided: list[Event],
    run: Run,
    counts: Callable[[Event], bool],
) -> Fork | None:
    """Compare one command's events, recommendation verdicts last: a different path says more."""
    for verdicts in (False, True):
        then = [r for r in caused if counts(r.event) and _is_verdict(r.event) is verdicts]
        now = [event for event in decided if counts(event) and _is_verdict(event) is verdicts]
        for record, event in zip_longest(then, now):
            was = record.event if record else None
            if _gist(was) != _gist(event):
                version = record.version if record else (caused or [first])[-1].version + 1
                return Fork(version, _step_of(was) or _step_of(event) or run.step, was, event)
    return None


def _is_verdict(event: Event) -> bool:
    return isinstance(event, events.Verdict)


def _gist(event: Event | None) -> tuple[object, ...]:
    instance = getattr(event, "instance", "") or _step_of(event)
    return type(event), instance, *[getattr(event, name, None) for name in _DECISIVE]


def _step_of(event: Event | None) -> str | None:
    return event.taken if isinstance(event, events.Verdict) else getattr(event, "step", None)


def _refusal(error: str, message: str) -> Event:
    return events.DepartureRefused(error, message, "", ())
