"""What the engine says to a model, and how it reads the answer."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from waypost.application.guidance import replies
from waypost.application.guidance.provider import Completion, Message, ProviderError, Usage
from waypost.application.guidance.tools import Tool
from waypost.application.wording import storable
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Cost, Paid
from waypost.domain.guided.catalog import ActionType, step_name
from waypost.domain.guided.events import ModelReplied
from waypost.domain.guided.state import GuidedRun

UNKNOWN = "unknown"
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL)


class _Answer(Struct):
    action_type: str
    thinking: Any = ""
    response: Any = ""
    is_done: bool | None = False
    tool_name: str | None = None
    tool_args: Any = None


def catalog_section(types: Iterable[ActionType]) -> str:
    lines = [
        f"- {each.name}: {each.description}".rstrip(": ")
        + (f" Usually followed by: {', '.join(each.suggested_next)}." * bool(each.suggested_next))
        + (f" Tools: {', '.join(each.tools)}." * bool(each.tools))
        for each in types
    ]
    return "\n".join(["Action types:", *(lines or ["- None is defined. Name your own."])])


def system_prompt(run: GuidedRun, tools: Mapping[str, Tool]) -> str:
    parts = [
        "Work on the task one step at a time. Each of your replies is one step.",
        catalog_section(replies.shown_types(run)),
        replies.RULES[run.mode],
    ]
    if tools:
        parts.append("\n".join(["Tools:", *(f"- {tool.summary}" for tool in tools.values())]))
        parts.append(
            "To use one, give its tool_name and tool_args; its result comes in the next message. "
            'Otherwise give the tool_name "none".'
        )
    parts.append(
        "Set is_done when the task is complete, with your answer as the response. Reply with one "
        f"JSON object of this schema, and nothing else:\n{json.dumps(response_schema(tools))}"
    )
    return "\n\n".join(parts)


def response_schema(tools: Mapping[str, Tool]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "action_type": {"type": "string"},
        "thinking": {"type": "string"},
        "response": {"type": "string"},
        "is_done": {"type": "boolean"},
    }
    required = list(fields)
    if tools:
        fields["tool_name"] = {"type": "string", "enum": [*tools, "none"]}
        fields["tool_args"] = {"type": "object"}
    return {"type": "object", "properties": fields, "required": required}


def said(turn: ModelReplied) -> Message:
    answer = {name: getattr(turn, name) for name in ("action_type", "thinking", "response")}
    tool = {"tool_name": turn.tool, "tool_args": turn.tool_args} if turn.tool else {}
    content = json.dumps(answer | tool | {"is_done": turn.is_done}, ensure_ascii=False)
    return {"role": "assistant", "content": content}


def told(run: GuidedRun, news: str) -> Message:
    """Build the next user message. `news` is the task, a tool's result or a refusal."""
    unread = run.last == UNKNOWN and "Your last reply was not a JSON object of the schema."
    parts = [news, unread, replies.advice(run), replies.warning(run)]
    return {"role": "user", "content": "\n\n".join(part for part in parts if part)}


def turn_from(reply: object, elapsed_ms: float) -> ModelReplied:
    """Parse a provider's reply. A malformed answer becomes a step of type `unknown`."""
    try:
        completion = msgspec.convert(reply, Completion, from_attributes=True)
    except msgspec.ValidationError as error:
        raise ProviderError(f"The provider's reply is not a completion: {error}.") from error
    paid, text = paid_for(completion.usage, elapsed_ms), _text(completion.raw_content)
    if completion.tool_input:
        text = _text(completion.tool_input)
    for candidate in (text, *_FENCED.findall(text), text[text.find("{") : text.rfind("}") + 1]):
        with suppress(msgspec.DecodeError, InvalidInput, RecursionError):
            answer = msgspec.json.decode(candidate, type=_Answer, strict=False)
            tool = (answer.tool_name or "").strip()
            tool = "" if tool.lower() == "none" else tool
            return ModelReplied(
                step_name(answer.action_type),
                _text(answer.thinking),
                _text(answer.response),
                tool,
                _arguments(answer.tool_args) if tool else {},
                bool(answer.is_done),
                paid.cost,
                paid.duration_ms,
            )
    return ModelReplied(UNKNOWN, response=text, cost=paid.cost, duration_ms=paid.duration_ms)


def paid_for(usage: Usage | None, elapsed_ms: float) -> Paid:
    """What a turn cost, before it is known which step it asks for."""
    usage = usage or Usage()
    cost = Cost(usage.cost_usd, usage.input_tokens, usage.output_tokens)
    ms = round(elapsed_ms, 1) if usage.duration_ms is None else usage.duration_ms
    return Paid(UNKNOWN, None if cost == Cost() else cost, ms)


def _arguments(given: object) -> dict[str, Any]:
    """Parse a tool's arguments. Models trained on OpenAI's calls send them as a JSON string."""
    return msgspec.json.decode(_text(given or {}), type=dict[str, Any])


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return storable(value or "")
    return storable(json.dumps(value, ensure_ascii=False, default=str))
