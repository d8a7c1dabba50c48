"""The port through which the engine reaches a model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol, TypedDict

from msgspec import Meta, Struct

from waypost.domain.core.errors import WaypostError

Amount = Annotated[float, Meta(ge=0, le=1e12)]
Count = Annotated[int, Meta(ge=0, le=10**12)]


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class Usage(Struct, frozen=True):
    """What a model's turn used. None means unknown, which is not zero."""

    cost_usd: Amount | None = None
    duration_ms: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None


class Completion(Struct, frozen=True):
    """A model's reply: parsed in `tool_input`, or else as text that the engine will parse."""

    tool_input: dict[str, Any] | None = None
    usage: Usage | None = None
    raw_content: Any = ""
    session_id: str | None = None


class Provider(Protocol):
    """A source of model replies. If it has `reset_session()`, that is called before each run."""

    async def call(
        self, messages: list[Message], system: str, response_schema: dict[str, Any]
    ) -> Completion | Mapping[str, Any]:
        """Answer the last of `messages`, which are the whole conversation so far."""


class ProviderError(WaypostError):
    """The model could not be reached or gave no answer. The run stays open.

    `usage` is what the failed turn still cost, which the engine logs.
    """

    def __init__(self, message: str, *, usage: Usage | None = None, **details: object) -> None:
        super().__init__("Provider failed", message, **details)
        self.usage = usage
