"""Formatting numbers and users' text consistently across findings, tables and pages."""

import json
import re

UNKNOWN = "-"
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = re.compile(r"\x1b(\[[0-9;:]*[mK]|\(B)")


def harmless(text: str) -> str:
    return CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def uncoloured(text: str) -> str:
    """Strip terminal colour codes. Other control characters are left for `harmless` to escape."""
    return _COLOURS.sub("", text)


def in_quotes(text: str) -> str:
    """Quote someone's text for use in a message, escaping any quotes inside it."""
    return json.dumps(text, ensure_ascii=False)


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def percent(share: float | None, interval: tuple[float, float] | None = None) -> str:
    """Format a share. Only exactly none and exactly all are shown as 0% and 100%."""
    if share is None:
        return UNKNOWN
    figure = "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
    return figure + (f" ({interval[0]:.0%} to {interval[1]:.0%})" if interval else "")


def duration(ms: float | None) -> str:
    if ms is None:
        return UNKNOWN
    for unit, size in (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1_000)):
        if ms >= size:
            return f"{ms / size:.1f} {unit}"
    return f"{ms:.0f} ms"


def money(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"


def several(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number) or f"{number:,} times"


def storable(text: str) -> str:
    """Replace lone surrogates, which text from users' code may contain but JSON cannot."""
    return text.encode(errors="replace").decode()
