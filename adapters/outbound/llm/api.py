"""Any model that pydantic-ai can reach, as a provider. It needs the extra `llm`."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from waypost.application.guidance.provider import Completion, Message, ProviderError, Usage

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model


class ApiProvider:
    """`model` is a name such as "openai:gpt-5", or a pydantic-ai model. `timeout` is in seconds."""

    def __init__(self, model: str | Model, *, timeout: float = 300) -> None:
        self.timeout = timeout
        try:
            from pydantic_ai.exceptions import UserError
            from pydantic_ai.models import infer_model
        except ImportError as error:
            raise ProviderError(
                "API models need waypost's extra 'llm': in a clone, pip install '.[llm]'."
            ) from error
        try:
            self.model = infer_model(model)
        except (UserError, ImportError, ValueError) as error:
            raise ProviderError(f"The model '{model}' cannot be used: {error}") from error

    async def call(
        self, messages: list[Message], system: str, response_schema: dict[str, Any]
    ) -> Completion:
        """Call the model. `system` asks for the schema, which works with models that have no JSON
        mode."""
        from pydantic_ai.direct import model_request
        from pydantic_ai.exceptions import AgentRunError, UserError

        try:
            async with asyncio.timeout(self.timeout):
                response = await model_request(self.model, _history(messages, system))
        except TimeoutError as error:
            raise ProviderError(f"The model timed out after {self.timeout:g} seconds.") from error
        except (AgentRunError, UserError) as error:
            raise ProviderError(f"The model failed: {str(error)[:500].rstrip('.')}.") from error
        usage = _usage(response)
        if fault := _fault(response):
            raise ProviderError(fault, usage=usage)
        return Completion(None, usage, response.text)


def _fault(response: ModelResponse) -> str:
    """Return why a reply is not an answer. A retry would mostly pay for the same reply."""
    if response.finish_reason == "content_filter":
        why = str((response.provider_details or {}).get("refusal") or "a content filter stopped it")
        return f"The model refused to answer: {why[:500].rstrip('.')}."
    if response.finish_reason == "length":
        return (
            "The model ran out of tokens before its reply was whole. Raise its max_tokens, or use "
            "a model with a larger context."
        )
    if response.finish_reason == "error":
        return "The model's provider ended the reply with an error."
    return "" if (response.text or "").strip() else "The model's reply has no text."


def _usage(response: ModelResponse) -> Usage:
    """Return the usage. Some local servers omit the counts or send zeros, which mean unknown."""
    used = response.usage
    if used.unmeasured_requests or not (used.input_tokens or used.output_tokens):
        return Usage(None if used.cost is None else float(used.cost))
    return Usage(_price(response), None, used.input_tokens, used.output_tokens)


def _history(messages: list[Message], system: str) -> list[ModelMessage]:
    from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart

    return [
        ModelRequest.user_text_prompt(message["content"], instructions=system)
        if message["role"] == "user"
        else ModelResponse([TextPart(message["content"])])
        for message in messages
    ]


def _price(response: ModelResponse) -> float | None:
    if response.usage.cost is not None:
        return float(response.usage.cost)
    try:
        return float(response.cost().total_price)
    except (LookupError, ValueError):  # no published price, no name, or counts that do not add up
        return None
