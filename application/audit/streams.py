"""Checking one stream: its events must be complete, unchanged and allowed by the rules."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from waypost.application.audit import deciders
from waypost.application.audit.deciders import Obstacle
from waypost.application.audit.reading import RunReading
from waypost.application.audit.rerun import Fork, UnreadableCommand, first_fork, is_on_path
from waypost.application.eventstore import codec
from waypost.application.eventstore.definitions import DEFINITION_PREFIX, is_run
from waypost.application.workspace import Workspace
from waypost.domain.core.definition import digest_of
from waypost.domain.core.errors import DamagedRun, StoreError
from waypost.domain.core.events import Bookkeeping, DefinitionPinned, Event, RunStarted, Unreadable
from waypost.domain.core.record import Record
from waypost.domain.registry import CORE_TOPICS

MAX_NAMED = 100
"""A longer gap is reported as one problem, since a changed version can open a gap of any size."""

_NAMING = ("step", "result", "evidence", "outcome", "error")


class LogProblem(Struct, frozen=True):
    """A problem of the whole log or of a projection has no run and no version."""

    run_id: str | None
    version: int | None
    message: str


class StreamAudit(NamedTuple):
    problems: list[LogProblem]
    obstacle: Obstacle | None = None
    """Why the run's commands were not all decided again, if they were not."""


def audit_stream(workspace: Workspace, run_id: str, until: int) -> StreamAudit:
    records = RunReading(workspace.log, run_id, until)
    breaks = list(_breaks(run_id, records))
    if (first := next(iter(records), None)) is None:
        message = f"The log holds an event under a malformed run id, {run_id!r}."
        return StreamAudit([LogProblem(None, None, message)], "damaged")
    if run_id.startswith(DEFINITION_PREFIX):
        return StreamAudit(
            breaks or [_changed_definition(r) for r in records if not _matches_digest(r)]
        )
    if not is_run(run_id):
        return StreamAudit(breaks)
    return StreamAudit(breaks, "damaged") if breaks else _decide_again(workspace, first, records)


def _breaks(run_id: str, records: RunReading) -> Iterator[LogProblem]:
    version, position = 0, 0
    previous: str | None = ""
    for row, record in records.with_rows():
        if record.version > version + 1:
            yield from _missing(run_id, range(version + 1, record.version))
            previous = None  # the hash that this event was chained to is lost
        if isinstance(record.event, Unreadable):
            yield LogProblem(
                run_id, record.version, f"The event cannot be read: {record.event.why}."
            )
        elif previous is not None and not codec.is_sealed(row, previous):
            yield LogProblem(
                run_id, record.version, "The event was changed: its hash does not match."
            )
        elif record.position < position:
            yield LogProblem(
                run_id, record.version, "The event stands before the one that it follows."
            )
        if record.version > 0:
            version, position, previous = record.version, record.position, record.hash or None


def _missing(run_id: str, versions: range) -> list[LogProblem]:
    if len(versions) > MAX_NAMED:
        return [
            LogProblem(run_id, versions[0], f"The events from here to {versions[-1]} are missing.")
        ]
    return [LogProblem(run_id, version, "The event is missing.") for version in versions]


def _matches_digest(record: Record) -> bool:
    pinned = record.event
    return (
        isinstance(pinned, DefinitionPinned)
        and record.version == 1
        and record.run_id
        == DEFINITION_PREFIX + pinned.digest
        == DEFINITION_PREFIX + digest_of(pinned.body)
    )


def _changed_definition(record: Record) -> LogProblem:
    return LogProblem(
        record.run_id, record.version, "The pinned definition does not match its digest."
    )


def _decide_again(workspace: Workspace, first: Record, records: RunReading) -> StreamAudit:
    run_id, started = first.run_id, first.event

    def damaged(message: str, version: int = 1) -> StreamAudit:
        return StreamAudit([LogProblem(run_id, version, message)], "damaged")

    if not isinstance(started, RunStarted):
        return damaged(f"The run begins with {first.type}, not RunStarted.")
    try:
        definition = workspace.pinned.get(started.digest)
    except (DamagedRun, msgspec.DecodeError):
        stream = DEFINITION_PREFIX + started.digest
        return damaged(f"The run's pinned definition, {stream}, is missing or changed.")
    try:
        decider = deciders.as_then(definition.kind, records, workspace.keys)
        decide, obstacle = (None, decider) if isinstance(decider, str) else (decider, None)
        fork = first_fork(records, definition, started.mode, decide, _is_decided)
    except StoreError as error:
        return damaged(error.message)
    except UnreadableCommand as error:
        return damaged(f"The stored command cannot be read: {error}.", error.version)
    return StreamAudit([LogProblem(run_id, fork.version, _illegal(fork))] if fork else [], obstacle)


def _is_decided(event: Event) -> bool:
    """Whether to compare an event. Messages and warnings may depend on user code, so are not."""
    return (
        type(event) in CORE_TOPICS.values() or is_on_path(event) or isinstance(event, Bookkeeping)
    )


def _illegal(fork: Fork) -> str:
    if fork.recorded is None:
        return f"An event is missing: the recorded command also gives {_name(fork.decided)}."
    return (
        f"{_name(fork.recorded)} is not legal in the run's state: "
        f"the recorded command gives {_name(fork.decided)} here."
    )


def _name(event: Event | None) -> str:
    if event is None:
        return "nothing"
    facts = [getattr(event, name, None) for name in _NAMING]
    known = ", ".join(map(str, filter(None, facts)))
    return type(event).__name__ + (f" ({known})" if known else "")
