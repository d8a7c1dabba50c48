"""Parsing one message, in any provider's style, into its tool calls and tool results."""

import re
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from waypost.adapters.outbound.importers.long_lists import records
from waypost.adapters.outbound.importers.source import Source, count_at, dig, text_at
from waypost.adapters.outbound.importers.steps import Call, Steps, call_of, cost_of
from waypost.domain.core.events import Cost

Count = Annotated[int, Meta(ge=0, le=10**12)] | None
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_THOUGHTS = ("thinking", "redacted_thinking")
_CALL_LIKE = re.compile("tool|call|function", re.IGNORECASE)
_ASSISTANT = ("assistant", "model", "ai")


class Block(Struct):
    type: str = "text"
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None
    is_error: bool | None = None
    input: Any = None
    content: Any = None


class Function(Struct):
    name: str | None = None
    arguments: Any = None
    args: Any = None
    input: Any = None


class ToolCall(Function):
    id: str | None = None
    function: Function | None = None
    custom: Function | None = None


class Tokens(Struct):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    prompt_tokens: Any = None
    completion_tokens: Any = None
    prompt_tokens_details: Any = None
    input_tokens_details: Any = None

    def cost(self, model: str | None, at: datetime | None) -> Cost:
        """Price the usage. Anthropic counts cached tokens apart from the input, and OpenAI within
        it."""
        apart = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        within = count_at(self.prompt_tokens_details or self.input_tokens_details, "cached_tokens")
        if self.prompt_tokens is not None and self.input_tokens is None:
            counts = count_at(self.prompt_tokens), count_at(self.completion_tokens)
            return cost_of(model, at, *counts, within or apart[0], apart[1])
        read = None if self.input_tokens is None else self.input_tokens + sum(apart)
        if read is None or self.output_tokens is None:
            return Cost(None, read, self.output_tokens)
        return cost_of(model, at, read, self.output_tokens, apart[0] + within, apart[1])


class _Message(Struct):
    role: str = ""
    type: str | None = None
    id: Any = None
    model: str | None = None
    content: str | list[Block | str] | Block | None = None
    tool_calls: list[ToolCall] | None = None
    function_call: ToolCall | None = None
    usage: Tokens | None = None
    stop_reason: str | None = None


class Turn(Struct):
    role: str
    type: str | None
    id: str | None
    model: str | None
    usage: Tokens | None
    stop_reason: str | None
    only_thought: bool
    calls: list[Call] = field(default_factory=list)
    results: list[tuple[str | None, bool]] = field(default_factory=list)
    """The id of each call that it answers, and whether that failed."""

    is_call_item: bool = False
    """The Responses API gives a turn's text and each of its calls as separate items."""

    def add_to(self, steps: Steps, line: int, at: datetime | None = None, key: str = "") -> None:
        cost = self.usage.cost(self.model, at) if self.usage else None
        steps.add_turn(line, self.calls, at, cost, key)

    def answer(self, steps: Steps, at: datetime | None = None) -> None:
        for call_id, failed in self.results:
            steps.add_result(call_id, failed, at)


def read_turn(source: Source, line: int, data: Any) -> Turn:
    """Parse a message. A tool result's content is skipped, since it can be any JSON."""
    is_result = dig(data, "role") in ("tool", "function")
    said = source.shaped(line, data | {"content": None} if is_result else data, _Message)
    content = said.content if isinstance(said.content, list) else [said.content]
    blocks = [Block() if isinstance(b, str) else b for b in content if b is not None]
    role = said.role.strip().lower()
    turn = Turn(
        "assistant" if role in _ASSISTANT or (not role and said.type == "ai") else role,
        said.type, str(said.id) if said.id else None, said.model, said.usage, said.stop_reason,
        all(block.type in _THOUGHTS for block in blocks),
    )  # fmt: skip
    for call in said.tool_calls or ([said.function_call] if said.function_call else []):
        named = call.function or call.custom or call
        given = named.arguments or named.input or named.args
        turn.calls.append(call_of(source, named.name, call.id, given))
    for block in blocks:
        if block.type in _CALLS:
            turn.calls.append(call_of(source, block.name, block.id, block.input))
        elif block.tool_use_id:
            turn.results.append((block.tool_use_id, bool(block.is_error) or _is_error(block)))
    if answered := text_at(data, "tool_call_id"):
        turn.results.append((answered, data.get("status") == "error" or bool(data.get("is_error"))))
    _add_item(source, turn, data)
    for part in (*records(data.get("content")), *records(data.get("parts"))):
        _add_part(source, turn, part)
    return turn


def _is_error(result: Block) -> bool:
    """Whether the result of a server-side tool, which has no `is_error`, is an error."""
    failed = text_at(result.content, "type").endswith("_error")
    return result.type != "tool_result" and (failed or bool(dig(result.content, "return_code")))


def _add_item(source: Source, turn: Turn, item: dict[str, Any]) -> None:
    """An item of OpenAI's Responses API."""
    kind, call_id = turn.type or "", text_at(item, "call_id") or turn.id
    failed = bool(item.get("error")) or item.get("status") in ("failed", "incomplete")
    if kind == "function_call" or (kind.endswith("_call") and not turn.role):
        plain = kind in ("function_call", "custom_tool_call", "mcp_call")
        tool = text_at(item, "name") or (None if plain else kind.removesuffix("_call"))
        given = (item.get(key) for key in ("arguments", "input", "action", "operation"))
        call = call_of(source, tool, call_id, next(filter(None, given), None))
        call.failed, call.recovered = failed, kind != "function_call"
        turn.calls, turn.is_call_item = [call], True
    elif kind.endswith("_output"):
        ends = [end for each in records(item.get("output")) if (end := each.get("outcome"))]
        turn.results.append((call_id, failed or any(dig(end, "exit_code") != 0 for end in ends)))


def _add_part(source: Source, turn: Turn, part: dict[str, Any]) -> None:
    """A part in the style of Bedrock, Gemini's API or the AI SDK."""
    kind, call = text_at(part, "type"), None
    if use := part.get("toolUse") or part.get("functionCall") or part.get("function_call"):
        call_id = text_at(use, "toolUseId") or text_at(use, "id")
        call = call_of(source, text_at(use, "name"), call_id, dig(use, "input") or dig(use, "args"))
    elif result := part.get("toolResult") or part.get("functionResponse"):
        failed = dig(result, "status") == "error" or bool(dig(result, "response", "error"))
        turn.results.append((text_at(result, "toolUseId") or text_at(result, "id"), failed))
    elif kind in ("tool-result", "tool-error"):
        failed = kind == "tool-error" or text_at(part, "output", "type").startswith("error")
        turn.results.append((text_at(part, "toolCallId"), failed or bool(part.get("isError"))))
    elif dig(use := part.get("toolInvocation") or part, "toolCallId") and "approval" not in kind:
        tool = text_at(use, "toolName") or kind.removeprefix("tool-")
        given = dig(use, "input") or dig(use, "args")
        call = call_of(source, tool, text_at(use, "toolCallId"), given)
        call.failed = dig(use, "state") == "output-error"
    elif turn.role == "assistant" and kind not in _CALLS and "tool_use_id" not in part:
        named = kind or " ".join(part)
        if _CALL_LIKE.search(named):
            source.warn(f"Parts of the type '{named[:40]}' may be tool calls, and are not read.")
    if call and call.tool:
        call.recovered = True
        turn.calls.append(call)
