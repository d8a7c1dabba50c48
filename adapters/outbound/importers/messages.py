"""Lists of messages in the style of any provider's API, with one conversation or many."""

from collections.abc import Iterable
from hashlib import sha256
from itertools import chain, pairwise
from typing import Any

from waypost.adapters.outbound.importers.long_lists import is_list, records
from waypost.adapters.outbound.importers.source import OUTCOMES, Format, Source, Value, dig, text_at
from waypost.adapters.outbound.importers.steps import Steps
from waypost.adapters.outbound.importers.turns import Turn, read_turn
from waypost.application.guidance.past import PastRun
from waypost.domain.core.vocabulary import Outcome

LISTS = ("messages", "traj", "trajectory", "conversation", "history", "input", "contents")
IDS = ("run_id", "id", "conversation_id", "session_id", "trace_id", "instance_id")
ROLES = ("assistant", "user", "tool", "function", "system", "developer")
VERDICTS = ("success", "resolved", "reward")


def holds_messages(record: dict[str, Any]) -> bool:
    return any(is_list(record.get(key)) for key in LISTS)


def read_conversation(source: Source, values: Iterable[Value]) -> list[PastRun]:
    return _runs(source, 0, 0, {}, values)


def read_conversations(source: Source, values: Iterable[Value]) -> list[PastRun]:
    return [run for n, value in enumerate(values) for run in _wrapped(source, n, value)]


def _wrapped(source: Source, place: int, value: Value) -> list[PastRun]:
    record = value.data if isinstance(value.data, dict) else {"messages": value.data}
    messages = next((record[key] for key in LISTS if is_list(record.get(key))), None)
    if messages is None:
        source.fail(
            value.line,
            "This is not a list of messages, nor a log or trace in any format that waypost reads. "
            f"A conversation's messages go under one of: {', '.join(LISTS)}.",
        )
    return _runs(source, value.line, place, record, (Value(value.line, m) for m in messages))


def _runs(
    source: Source, start: int, place: int, record: dict[str, Any], values: Iterable[Value]
) -> list[PastRun]:
    found, opening = Steps(source), None
    turns = ((value, _turn(source, value)) for value in values)
    for n, (this, following) in enumerate(pairwise(chain(turns, [None])), 1):
        assert this
        (line, data), turn = this
        start = start or line
        if turn.role not in ROLES and (turn.role or not turn.type):
            source.fail(line, f"The role of message {n} is none of {', '.join(ROLES)}.")
        if opening is None and data.get("role") == "user":
            opening = digest(data.get("content"))
        leads_to_call = following and following[1].is_call_item and not turn.calls
        if (turn.role == "assistant" and not leads_to_call) or turn.is_call_item:
            turn.model = turn.model or text_at(record, "model")
            turn.add_to(found, line)
        turn.answer(found)
    _add_reply(found, start, record)
    name = run_id(source, record, place, opening or digest(""))
    return found.runs(start, name, outcome_of(source, start, record))


def _turn(source: Source, value: Value) -> Turn:
    """Read one message. Cursor nests the content in a `message` beside the role."""
    line, data = value
    if not (isinstance(inner := dig(data, "message"), dict) and data.get("content") is None):
        return read_turn(source, line, data)
    turn = read_turn(source, line, data | inner)
    for call in turn.calls:
        call.recovered = True
    return turn


def _add_reply(found: Steps, line: int, record: dict[str, Any]) -> None:
    """Add the model's answer and tokens, which a record of one request has beside its messages."""
    source, before = found.source, len(found.steps)
    answers = [choice.get("message") for choice in records(record.get("choices"))][:1]
    items = [item for item in records(record.get("output")) if "role" in item or "type" in item]
    turns = [read_turn(source, line, each) for each in (*filter(None, answers), *items)]
    for turn in [t for t in turns if t.calls] or [t for t in turns if t.role == "assistant"][:1]:
        turn.add_to(found, line)
    found.recovered += len(found.steps) - before
    if found.steps and not any(step.cost for step in found.steps):
        usage = dig(record, "usage")
        counts = {k: v for k, v in usage.items() if v} if isinstance(usage, dict) else {}
        tokens = read_turn(source, line, {"usage": counts}).usage
        if tokens and (cost := tokens.cost(text_at(record, "model"), None)).input_tokens:
            found.add_cost(-1, cost)


def run_id(source: Source, record: dict[str, Any], place: int, opening: str) -> str:
    ids = [str(record[key]) for key in IDS if record.get(key) not in (None, "")]
    if not ids and record.get("task_id") is not None:
        ids = [str(record["task_id"])]
    if not ids:
        return f"{source.path.stem[:150]}#{place + 1}-{opening}"
    return ids[0] + (f"#{record['trial']}" if "trial" in record else "")


def digest(first_message: object) -> str:
    """Hash the first message, to distinguish same-named files in a way that survives appends."""
    return sha256(ascii(first_message).encode()).hexdigest()[:8]


def outcome_of(source: Source, line: int, record: dict[str, Any]) -> Outcome | None:
    """Return a record's outcome. A partial reward, such as 0.5, does not count as one."""
    if "outcome" in record:
        return source.outcome(line, record["outcome"])
    return next((OUTCOMES.get(str(record[key]).lower()) for key in VERDICTS if key in record), None)


ONE = Format("Messages", lambda record: "role" in record, read_conversation)
MANY = Format("Messages", holds_messages, read_conversations)
