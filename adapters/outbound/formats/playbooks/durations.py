"""Lengths of time, such as `90s`, `1h30m` or `2 days`."""

import re

MAX_SECONDS = 10 * 365 * 86_400

_UNITS = {
    "ms|milliseconds?": 0.001,
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3_600,
    "d|days?": 86_400,
    "w|weeks?": 604_800,
}
_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]+)?)\s*([a-z]+)\s*")


def seconds_in(written: object) -> float | None:
    """Parse a duration into seconds. None unless it has a unit and is at most ten years."""
    text = written.strip().lower() if isinstance(written, str) else ""
    if not text or _PART.sub("", text):
        return None
    total = 0.0
    for number, unit in _PART.findall(text):
        size = next((size for names, size in _UNITS.items() if re.fullmatch(names, unit)), None)
        if size is None:
            return None
        total += float(number) * size
    return total if total <= MAX_SECONDS else None


def as_duration(seconds: float) -> str:
    milliseconds = max(round(seconds * 1_000), 1)
    units = {"h": 3_600_000, "m": 60_000, "s": 1_000, "ms": 1}
    return next(f"{milliseconds // n}{unit}" for unit, n in units.items() if not milliseconds % n)
