"""Distinguishing a repeated request from a different one that reuses its id."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import msgspec

from waypost.application.eventstore import codec
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import Event, RequestAcknowledged
from waypost.domain.core.record import Record
from waypost.domain.core.run import Command, Run
from waypost.domain.core.vocabulary import Mode, stricter


def first_result(
    records: Iterator[Record], command: Command, request_id: str
) -> tuple[list[Event], int]:
    """The events of the command that `records` begin with, and the run's version after them."""
    first = next(records)
    _require_same_command(first.call, command, request_id)
    events = [first.event, *(r.event for r in takewhile(lambda r: not r.call, records))]
    version = first.version + len(events) - 1
    return [] if isinstance(first.event, RequestAcknowledged) else events, version


def _require_same_command(stored: msgspec.Raw, command: Command, request_id: str) -> None:
    def inputs(call: msgspec.Raw | bytes) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.json.decode(call)
        looked_up = ("code", "isolated_code", *command.looked_up)
        return {name: value for name, value in fields.items() if name not in looked_up}

    if inputs(stored) != inputs(codec.encode(command)):
        raise _reused(request_id)


def require_same_start(
    run: Run, name: str, task: str, asked: Mode | str | None, request_id: str
) -> None:
    """Refuse a reused id. Only the caller's own mode is compared, as the project's may have
    changed."""
    is_strict_enough = not asked or stricter(run.mode, Mode(asked)) is run.mode
    if (run.definition.name, run.task) != (name, task) or not is_strict_enough:
        raise _reused(request_id)


def _reused(request_id: str) -> Refused:
    return Refused(
        "Request id reused",
        f"request_id '{request_id}' was already used with other arguments. Use a new one.",
    )
