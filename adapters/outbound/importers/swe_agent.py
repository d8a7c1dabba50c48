"""SWE-agent's `.traj` files."""

from collections.abc import Iterable
from typing import Any

from waypost.adapters.outbound.importers.long_lists import records
from waypost.adapters.outbound.importers.messages import outcome_of
from waypost.adapters.outbound.importers.source import (
    Format,
    Source,
    Value,
    amount_at,
    count_at,
    dig,
    text_at,
)
from waypost.adapters.outbound.importers.steps import Call, Steps, call_of, share_out
from waypost.adapters.outbound.importers.turns import read_turn
from waypost.application.guidance.past import PastRun
from waypost.domain.core.events import Cost

_NOT_A_NAME = frozenset("=\"'$#(")


def claims(record: dict[str, Any]) -> bool:
    first = next(records(record.get("trajectory")), {})
    return "action" in first and "role" not in first and "messages" not in record


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    return [run for n, value in enumerate(values) for run in _runs(source, n, value)]


def _runs(source: Source, place: int, value: Value) -> list[PastRun]:
    line, record = value.line, source.shaped(*value, dict[str, Any])
    taken = [_action(source, turn) for turn in records(record.get("trajectory"))]
    said = [
        read_turn(source, line, message).calls
        for message in records(record.get("history"))
        if message.get("role") == "assistant" and not message.get("is_demo")
    ]
    if len(said) == len(taken):
        for calls, action in zip(said, taken, strict=True):
            if calls and action:
                calls[0].ms = action[0].ms
    found = Steps(source)
    for calls in said if any(said) else taken:
        found.add_turn(line, calls)
    name = text_at(record, "instance_id") or source.path.stem + (f"#{place + 1}" if place else "")
    runs = found.runs(line, name, outcome_of(source, line, record))
    totals = dig(record, "info", "model_stats")
    share_out(amount_at(totals, "instance_cost"), runs)
    if runs and (sent := count_at(totals, "tokens_sent")):
        found.add_cost(-1, Cost(None, sent, count_at(totals, "tokens_received")))
    return runs


def _action(source: Source, turn: dict[str, Any]) -> list[Call]:
    """Build a call from a command, which is all that older versions write.

    The first word names the tool only if it looks like a name, since it may hold a secret.
    """
    command = text_at(turn, "action").strip()
    if not command:
        return []
    word = command.split(maxsplit=1)[0]
    name = "bash" if _NOT_A_NAME & set(word) else word.rpartition("/")[2][:40] or "bash"
    call = call_of(source, name, None, {"command": [*command.split(maxsplit=2), ""][1]})
    if name in ("create", "insert"):
        call.does = ("edit",)
    elif call.does != ("edit",):
        call.does = source.options.activities.of_command(command)
    seconds = amount_at(turn, "execution_time")
    call.ms = None if seconds is None else seconds * 1e3
    return [call]


FORMAT = Format("SWE-agent", claims, read)
