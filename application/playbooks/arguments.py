"""Checking what a caller passes to a playbook's use cases."""

from collections.abc import Sequence

import msgspec

from waypost.application.workflows.scheduler import MAX_WAIT_SECONDS
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Cost, is_amount
from waypost.domain.expressions.tree import Json


def names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def as_stored(name: str, value: object) -> Json:
    """Round-trip a value through JSON, so that a replay sees exactly what the live run saw."""
    try:
        stored: Json = value if value is None else msgspec.json.decode(msgspec.json.encode(value))
    except (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError) as error:
        raise InvalidInput("Invalid arguments", f"{name} is not JSON: {error}.") from None
    return stored


def cost(usd: float | None, input_tokens: int | None, output_tokens: int | None) -> Cost | None:
    if usd is None and input_tokens is None and output_tokens is None:
        return None
    given = {"cost_usd": usd, "input_tokens": input_tokens, "output_tokens": output_tokens}
    for name, amount in given.items():
        if amount is not None and not is_amount(amount):
            raise InvalidInput("Invalid arguments", f"{name} is a number, 0 or more.")
    return Cost(usd, input_tokens, output_tokens)


def wait_seconds(wait_s: float) -> float:
    if not 0 <= wait_s <= MAX_WAIT_SECONDS:
        raise InvalidInput("Invalid arguments", f"wait_s is from 0 to {MAX_WAIT_SECONDS}.")
    return wait_s
