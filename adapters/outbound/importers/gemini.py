"""Gemini CLI's chats: one JSON record, or a header and a line for each state of each message."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from waypost.adapters.outbound.importers.activities import is_shell
from waypost.adapters.outbound.importers.long_lists import records
from waypost.adapters.outbound.importers.source import Format, Source, Value, count_at, dig, text_at
from waypost.adapters.outbound.importers.steps import Call, Steps, call_of, cost_of, key_of
from waypost.adapters.outbound.importers.times import milliseconds, moment
from waypost.application.guidance.past import PastRun

_EXIT = re.compile(r"^Exit Code: (-?\d+)", re.MULTILINE)
_SPEAKERS = ("user", "gemini", "info", "error", "warning")
_ENDED = ("success", "error", "cancelled")


class _Reply(NamedTuple):
    line: int
    at: datetime | None
    calls: list[Call]
    has_text: bool
    model: str
    tokens: Any


def claims(record: dict[str, Any]) -> bool:
    if "sessionId" not in record or "type" in record:
        return record.get("type") == "gemini"
    messages = records(record.get("messages"))
    first = next(messages, {})
    is_ours = "projectHash" in record or "kind" in record or first.get("type") in _SPEAKERS
    return "role" not in first and "role" not in record and is_ours


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    """Read the sessions. Rewound or compressed messages are kept, as they were still paid for."""
    name, parent = source.path.stem, ""
    sessions: dict[tuple[str, str], dict[str, _Reply]] = {}
    for line, data in values:
        if own := text_at(data, "sessionId"):
            name, parent = own, source.path.parent.name if data.get("kind") == "subagent" else ""
        replies = sessions.setdefault((name, parent), {})
        listed = dig(data, "messages") or dig(data, "$set", "messages")
        for n, message in enumerate(records(listed or [data])):
            message_id = text_at(message, "id") or f"{line}.{n}"
            if message.get("type") != "gemini":
                source.passed_over["lines of bookkeeping"] += message.get("type") != "user"
                continue
            reply, known = _reply(source, line, message), replies.get(message_id)
            if not known or len(reply.calls) >= len(known.calls):
                replies[message_id] = reply._replace(
                    tokens=reply.tokens or (known and known.tokens)
                )
    return [
        run
        for (name, parent), replies in sessions.items()
        for run in _steps(source, name, replies).runs(1, name, None, parent)
    ]


def _reply(source: Source, line: int, message: dict[str, Any]) -> _Reply:
    at, calls = moment(source, line, message.get("timestamp")), []
    for made in records(message.get("toolCalls")):
        call = call_of(source, text_at(made, "name"), text_at(made, "id"), made.get("args"))
        call.failed = made.get("status") in _ENDED[1:] or _exited_badly(made)
        if made.get("status") in _ENDED:
            call.ms = milliseconds(at, moment(source, line, made.get("timestamp")))
        calls.append(call)
    has_text = bool(message.get("content"))
    return _Reply(line, at, calls, has_text, text_at(message, "model"), message.get("tokens"))


def _exited_badly(call: dict[str, Any]) -> bool:
    results = records(call.get("result")) if is_shell(text_at(call, "name")) else ()
    outputs = (text_at(result, "functionResponse", "response", "output") for result in results)
    return any(_EXIT.findall(output)[-1:] not in ([], ["0"]) for output in outputs)


def _steps(source: Source, name: str, replies: dict[str, _Reply]) -> Steps:
    found, last = Steps(source), next(reversed(replies), None)
    for message_id, (line, at, calls, has_text, model, tokens) in replies.items():
        if message_id == last and not calls and not has_text:
            source.passed_over["unfinished replies"] += 1
            continue
        read = count_at(tokens, "input") + count_at(tokens, "tool")
        written = count_at(tokens, "output") + count_at(tokens, "thoughts")
        cost = cost_of(model, at, read, written, count_at(tokens, "cached")) if tokens else None
        found.add_turn(line, calls, at, cost, key_of(name, message_id))
    return found


FORMAT = Format("Gemini CLI", claims, read, is_appended_to=True)
