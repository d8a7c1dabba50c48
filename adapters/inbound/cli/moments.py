"""Points in time, as people type them. Both functions are for use as click types."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from waypost.adapters.inbound.cli.options import span

_LENGTHS = {
    r"\d{4}-?\d\d-?\d\d": timedelta(days=1),
    r".{10}[T ]\d\d:\d\d(Z|[+-].*)?": timedelta(minutes=1),
    r".{10}[T ]\d\d:\d\d:\d\d(Z|[+-].*)?": timedelta(seconds=1),
}


def start_of(text: str) -> datetime:
    """An ISO date or time, local unless it names a zone, or a length of time before now."""
    with suppress(ValueError):
        return datetime.now(UTC) - span(text)
    try:
        return datetime.fromisoformat(text.strip().upper()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise ValueError(
            f"'{text}' is no time. Write it as 2026-03-31, '2026-03-31 14:30' or 2h (ago)."
        ) from None


def end_of(text: str) -> datetime:
    """The last instant of the day, minute or second named, so that a time in `log` is included."""
    start = start_of(text)
    for form, length in _LENGTHS.items():
        if re.fullmatch(form, text.strip().upper()):
            with suppress(OverflowError):
                return start + (length - timedelta.resolution)
    return start
