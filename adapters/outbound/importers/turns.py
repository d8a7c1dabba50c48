"""From messages to steps: each tool call is one, and so is a turn that calls no tool."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from waypost.adapters.outbound.importers.source import RESPOND, Source
from waypost.adapters.outbound.prices import price
from waypost.domain.core.events import Cost
from waypost.domain.guided.commands import PastStep

Count = Annotated[int, Meta(ge=0, le=10**12)] | None
CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
THOUGHTS = ("thinking", "redacted_thinking")


class Block(Struct):
    type: str = "text"
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None
    is_error: bool | None = None


class Function(Struct):
    name: str | None = None


class ToolCall(Function):
    id: str | None = None
    function: Function | None = None
    custom: Function | None = None


class Tokens(Struct):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None

    def cost(self, model: str | None, at: datetime | None) -> Cost:
        cached = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        read = None if self.input_tokens is None else self.input_tokens + sum(cached)
        usd = price(model, read, self.output_tokens, *cached, at, one_request=True)
        return Cost(usd, read, self.output_tokens)


class Message(Struct):
    """Either maker's message, or a call among the items of OpenAI's Responses API."""

    role: str = ""
    type: str | None = None
    id: Any = None
    name: str | None = None
    model: str | None = None
    content: str | list[Block | str] | Block | None = None
    tool_calls: list[ToolCall] | None = None
    function_call: ToolCall | None = None
    usage: Tokens | None = None
    stop_reason: str | None = None

    @property
    def blocks(self) -> list[Block]:
        content = self.content if isinstance(self.content, list) else [self.content]
        return [Block() if isinstance(b, str) else b for b in content if b is not None]

    @property
    def calls(self) -> list[tuple[str | None, str | None]]:
        """Each call's id and tool."""
        if self.type == "function_call":
            return [(None, self.name)]
        calls = self.tool_calls or ([self.function_call] if self.function_call else [])
        return [(call.id, (call.function or call.custom or call).name) for call in calls] + [
            (block.id, block.name) for block in self.blocks if block.type in CALLS
        ]


class Steps(Struct):
    """The steps of one conversation, as its turns and their tools' results come in."""

    source: Source
    steps: list[PastStep] = field(default_factory=list)
    times: list[datetime | None] = field(default_factory=list)
    unanswered: dict[str | None, int] = field(default_factory=dict)

    def add_turn(self, line: int, turn: Message, at: datetime | None = None) -> None:
        """A turn's tokens are counted once, with its first step."""
        cost = turn.usage.cost(turn.model, at) if turn.usage else None
        for call_id, tool in turn.calls or [(None, RESPOND)]:
            if not tool:
                self.source.fail(line, "A tool call in the record that starts here has no name.")
            self.unanswered[call_id] = len(self.steps)
            self.steps.append(PastStep(self.source.action(line, tool), cost=cost))
            self.times.append(at)
            cost = None

    def add_results(self, message: Message, at: datetime | None = None) -> None:
        for block in message.blocks:
            if block.tool_use_id and block.tool_use_id in self.unanswered:
                n = self.unanswered.pop(block.tool_use_id)
                began = self.times[n]
                self.steps[n] = replace(
                    self.steps[n],
                    result="failed" if block.is_error else "passed",
                    duration_ms=max(0.0, (at - began).total_seconds() * 1e3)
                    if at and began
                    else None,
                )
