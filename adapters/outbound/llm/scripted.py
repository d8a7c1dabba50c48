"""A provider that needs no model, for examples and tests."""

from collections.abc import Iterable
from typing import Any

from waypost.application.guidance.provider import Completion, Message, ProviderError, Usage


class ScriptedProvider:
    """A provider that returns `replies` in order. Each is a model's answer, as a dict or as
    text."""

    def __init__(self, replies: Iterable[dict[str, Any] | str], usage: Usage | None = None) -> None:
        self._replies = iter(replies)
        self._usage = usage
        self.calls: list[list[Message]] = []

    async def call(
        self, messages: list[Message], system: str, response_schema: dict[str, Any]
    ) -> Completion:
        self.calls.append(messages)
        reply = next(self._replies, None)
        if reply is None:
            raise ProviderError("The script has no more replies.")
        return Completion(None, self._usage, reply)
