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
        """The schema is asked for in `system`, which works with models that have no JSON mode."""
        from pydantic_ai.direct import model_request
        from pydantic_ai.exceptions import AgentRunError, UserError

        try:
            async with asyncio.timeout(self.timeout):
                response = await model_request(self.model, _history(messages, system))
        except TimeoutError as error:
            raise ProviderError(f"The model timed out after {self.timeout:g} seconds.") from error
        except (AgentRunError, UserError) as error:
            raise ProviderError(f"The model failed: {str(error)[:500].rstrip('.')}.") from error
        used = response.usage
        usage = Usage(_price(response), None, used.input_tokens, used.output_tokens)
        return Completion(None, usage, response.text)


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
        return float(response.cost().total_price) if response.model_name else None
    except LookupError:  # a model with no published price
        return None
