"""Lists of messages in OpenAI's or Anthropic's style: one conversation, or many."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from waypost.adapters.outbound.importers.json_values import Value
from waypost.adapters.outbound.importers.source import OUTCOMES, Source
from waypost.adapters.outbound.importers.turns import Message, Steps
from waypost.application.guidance.past import PastRun
from waypost.domain.core.vocabulary import Outcome

LISTS = ("messages", "traj", "trajectory", "conversation", "history", "input")
IDS = ("run_id", "id", "conversation_id", "session_id", "trace_id", "instance_id")
ROLES = ("assistant", "user", "tool", "function", "system", "developer")
VERDICTS = ("success", "resolved", "reward")


def is_message(value: Value) -> bool:
    return isinstance(value.data, dict) and "role" in value.data


def read_conversation(source: Source, messages: list[Value]) -> list[PastRun]:
    run = _run(source, messages[0].line, 0, {}, messages)
    return [run] if run.steps else []


def read_conversations(source: Source, values: Iterable[Value]) -> list[PastRun]:
    runs = (_wrapped(source, n, value) for n, value in enumerate(values))
    return [run for run in runs if run.steps]


def _wrapped(source: Source, place: int, value: Value) -> PastRun:
    record = value.data if isinstance(value.data, dict) else {"messages": value.data}
    messages = next((record[key] for key in LISTS if isinstance(record.get(key), list)), None)
    if messages is None:
        source.fail(
            value.line,
            "This is not a list of messages, a Claude Code transcript or OTLP spans. "
            f"A conversation's messages go under one of: {', '.join(LISTS)}.",
        )
    return _run(source, value.line, place, record, [Value(value.line, m) for m in messages])


def _run(
    source: Source, line: int, place: int, record: dict[str, Any], values: list[Value]
) -> PastRun:
    messages = [_message(source, value) for value in values]
    found = Steps(source)
    for n, (value, message) in enumerate(zip(values, messages, strict=True)):
        role = message.role.strip().lower()
        if role not in ROLES and (role or not message.type):
            source.fail(value.line, f"The role of message {n + 1} is none of {', '.join(ROLES)}.")
        # The Responses API gives a turn's text and its calls as separate items.
        leads_to_call = n + 1 < len(messages) and messages[n + 1].type == "function_call"
        speaks = role == "assistant" and not leads_to_call
        if speaks or message.type == "function_call":
            found.add_turn(value.line, message)
        found.add_results(message)
    source_id = _own_id(record) or f"{source.path.stem[:150]}#{place + 1}-{_opening(values)}"
    return source.run(line, source_id, found.steps, (), _outcome(source, line, record))


def _message(source: Source, value: Value) -> Message:
    """A tool's result is often logged as the JSON that it was, in no shape of ours."""
    is_result = is_message(value) and value.data["role"] in ("tool", "function")
    return source.shaped(
        value.line, value.data | {"content": None} if is_result else value.data, Message
    )


def _own_id(record: dict[str, Any]) -> str | None:
    ids = [str(record[key]) for key in IDS if record.get(key) not in (None, "")]
    if not ids and record.get("task_id") is not None:
        ids = [str(record["task_id"])]
    return ids[0] + (f"#{record['trial']}" if "trial" in record else "") if ids else None


def _opening(values: list[Value]) -> str:
    """Tells apart conversations in files of the same name, and stays the same as one grows."""
    first = next((v.data.get("content") for v in values if v.data.get("role") == "user"), "")
    return sha256(ascii(first).encode()).hexdigest()[:8]


def _outcome(source: Source, line: int, record: dict[str, Any]) -> Outcome | None:
    """A partial reward, such as 0.5, is no outcome."""
    if "outcome" in record:
        return source.outcome(line, record["outcome"])
    return next((OUTCOMES.get(str(record[key]).lower()) for key in VERDICTS if key in record), None)
