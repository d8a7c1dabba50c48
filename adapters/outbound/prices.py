"""What tokens cost, from the price table bundled with genai-prices. It is never downloaded."""

from contextlib import suppress
from datetime import datetime

from waypost.domain.core.events import is_amount

_SMALL_REQUEST = 100_000
"""A request size below every model's higher price tier for long contexts."""


def price(
    model: str | None,
    input_tokens: int | None,
    output_tokens: int | None,
    cache_read: int = 0,
    cache_write: int = 0,
    at: datetime | None = None,
    one_request: bool = False,
) -> float | None:
    """In dollars, or None if the table lacks the model. `input_tokens` includes the cached ones."""
    if not model or input_tokens is None or output_tokens is None:
        return None
    if not all(map(is_amount, (input_tokens, output_tokens, cache_read, cache_write))):
        return None
    from genai_prices import Usage, calc_price

    requests = 1 if one_request else 1 + input_tokens // _SMALL_REQUEST
    usage = Usage(
        input_tokens=input_tokens // requests, output_tokens=output_tokens // requests,
        cache_read_tokens=cache_read // requests, cache_write_tokens=cache_write // requests,
    )  # fmt: skip
    provider, _, name = model.rpartition("/")
    for provider_id in (provider, None) if provider else (None,):
        with suppress(LookupError, ValueError):
            found = calc_price(usage, name, provider_id=provider_id, genai_request_timestamp=at)
            return float(found.total_price) * requests
    return None
