"""mini-swe-agent's `.traj.json` files. A command is a tool call or a fenced block."""

import re
from collections.abc import Iterable
from typing import Any

from waypost.adapters.outbound.importers.long_lists import records
from waypost.adapters.outbound.importers.messages import digest, outcome_of, run_id
from waypost.adapters.outbound.importers.source import (
    Format,
    Source,
    Value,
    amount_at,
    dig,
    text_at,
)
from waypost.adapters.outbound.importers.steps import Steps, call_of, share_out
from waypost.adapters.outbound.importers.times import moment
from waypost.adapters.outbound.importers.turns import read_turn
from waypost.application.guidance.past import PastRun

_FENCED = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)
_RETURNED = re.compile(r'<returncode>(-?\d+)|"returncode": (-?\d+)')


def claims(record: dict[str, Any]) -> bool:
    named = text_at(record, "trajectory_format").startswith("mini-swe-agent")
    return named or bool(dig(record, "info", "mini_version"))


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    return [run for n, value in enumerate(values) for run in _runs(source, n, value)]


def _runs(source: Source, place: int, value: Value) -> list[PastRun]:
    line, record = value.line, source.shaped(*value, dict[str, Any])
    found, opening, last_call = Steps(source), None, None
    for n, message in enumerate(records(record.get("messages"))):
        response = dig(message, "extra", "response")
        paid = {key: dig(response, key) for key in ("model", "usage") if dig(response, key)}
        turn, text = read_turn(source, line, paid | message), _text(message.get("content"))
        at = moment(source, line, dig(message, "extra", "timestamp") or message.get("timestamp"))
        if opening is None and message.get("role") == "user":
            opening = digest(message.get("content"))
        if turn.role == "assistant":
            blocks = _FENCED.findall(text)
            # with several blocks, the agent runs none and asks again
            if not turn.calls and len(blocks) == 1:
                turn.calls = [call_of(source, "shell", str(n), blocks[0])]
                turn.calls[0].recovered = True
            turn.add_to(found, line, at)
            last_call = turn.calls[0].id if turn.calls else None
        elif message.get("object") == "response":
            for item in records(message.get("output")):
                if (each := read_turn(source, line, item)).calls:
                    each.add_to(found, line, at)
        elif code := _RETURNED.search(text[:200] or text_at(message, "output")[:200]):
            answered = turn.results[0][0] if turn.results else last_call
            found.add_result(answered, (code[1] or code[2]) != "0", at)
    name = run_id(source, record, place, opening or digest(""))
    runs = found.runs(line, name, outcome_of(source, line, record))
    share_out(amount_at(record, "info", "model_stats", "instance_cost"), runs)
    return runs


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(text_at(part, "text") for part in records(content))


FORMAT = Format("mini-swe-agent", claims, read)
