"""Telling a repeated request from another one that reuses its id."""

from typing import Any

import msgspec

from waypost.application.eventstore import codec
from waypost.domain.core.errors import Refused
from waypost.domain.core.run import Command, Run
from waypost.domain.core.vocabulary import Mode, stricter


def require_same_command(stored: msgspec.Raw, command: Command, request_id: str) -> None:
    def inputs(call: msgspec.Raw | bytes) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.json.decode(call)
        looked_up = ("code", "isolated_code", *command.looked_up)
        return {name: value for name, value in fields.items() if name not in looked_up}

    if inputs(stored) != inputs(codec.encode(command)):
        raise _reused(request_id)


def require_same_start(
    run: Run, name: str, task: str, asked: Mode | str | None, request_id: str
) -> None:
    """The owner's mode may have changed since, so only a mode that the caller asks for counts."""
    is_strict_enough = not asked or stricter(run.mode, Mode(asked)) is run.mode
    if (run.definition.name, run.task) != (name, task) or not is_strict_enough:
        raise _reused(request_id)


def _reused(request_id: str) -> Refused:
    return Refused(
        "Request id reused",
        f"request_id '{request_id}' was already used with other arguments. Use a new one.",
    )
