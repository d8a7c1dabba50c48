"""The user's own Python: handlers that carry out actions, and validators that judge values."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from waypost.application.wording import storable
from waypost.domain.dialogue.exchange import Ruling

MAX_ERROR_LENGTH = 2_000

Function = Callable[..., Any]


class HandlerFailed(Exception):
    """A handler raised an error. The text may quote a value, so it is only ever stored
    encrypted."""


@dataclass
class Handlers:
    actions: dict[str, Function] = field(default_factory=dict)
    validators: dict[str, Function] = field(default_factory=dict)

    def run(self, action: str, inputs: Mapping[str, Any], idempotency_key: str) -> dict[str, Any]:
        """Call a handler with those of the inputs that it names, and return its outputs."""
        handler = self.actions[action]
        try:
            offered = {**inputs, "idempotency_key": idempotency_key}
            outputs = _awaited(handler(**_taken(handler, offered)))
            plain = msgspec.json.decode(msgspec.json.encode(outputs, enc_hook=str))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - users' code can raise anything
            raise HandlerFailed(_described(error)) from None
        if not isinstance(plain, dict | None):
            raise HandlerFailed(
                f"The handler ran, but returned {type(outputs).__name__}, not a dict."
            )
        return plain or {}

    def validate(self, name: str, value: Any) -> Ruling:
        validator = self.validators.get(name)
        if validator is None:
            warning = f"No validator '{name}' is registered, so the value was accepted unchecked."
            return Ruling(True, warning=warning)
        try:
            return Ruling(bool(_awaited(validator(value))))
        except ValueError as error:
            return Ruling(False, complaint=storable(str(error)[:MAX_ERROR_LENGTH]))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - users' code can raise anything
            warning = f"The validator '{name}' raised {type(error).__name__}, which counts as a no."
            return Ruling(False, warning=warning)


def _taken(handler: Function, offered: dict[str, Any]) -> dict[str, Any]:
    """Select the inputs that a handler accepts. An unfilled one is None, unless it has a
    default."""
    parameters = inspect.signature(handler).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    defaults = {name for name, each in parameters.items() if each.default is not each.empty}
    return {
        name: value
        for name, value in offered.items()
        if (takes_all or name in parameters) and not (value is None and name in defaults)
    }


def _awaited(result: Any) -> Any:
    if not inspect.isawaitable(result):
        return result
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait(awaitable: Awaitable[Any]) -> Any:
        return await awaitable

    with ThreadPoolExecutor(1) as thread:  # this thread may already be running an event loop
        return thread.submit(asyncio.run, wait(result)).result()


def _described(error: BaseException) -> str:
    return storable(f"{type(error).__name__}: {error}"[:MAX_ERROR_LENGTH])
