"""Slot values: their types, their truth, and how they read in a message."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from math import isfinite
from typing import Any, Literal

import msgspec

SlotType = Literal["any", "text", "integer", "number", "boolean", "date"]
Lookup = Callable[[str], Any]
"""A slot's value by its name, or None if it is unfilled."""

WANTED: dict[SlotType, str] = {
    "any": "I need an answer to go on.",
    "text": "I need an answer in words to go on.",
    "integer": "I need a whole number, such as 3.",
    "number": "I need a plain number, such as 1250 or 12.50.",
    "boolean": "I need a yes or a no.",
    "date": "I need a date as year-month-day, such as 2030-01-31.",
}

PLACEHOLDER = re.compile(r"\{(\{)? ?(?P<slot>\w[\w-]*) ?\}(?(1)\})")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,300}(?:\.[0-9]*)?|\.[0-9]+)")
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


def as_number(value: object) -> int | float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(text := value.strip()):
        return float(text) if "." in text else int(text)
    if isinstance(value, float):
        return value if isfinite(value) else None
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def as_boolean(value: object) -> bool | None:
    if isinstance(value, str):
        return _ANSWERS.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return "yes" if value else "no"
        case float():
            return format(Decimal(repr(value)), "f").removesuffix(".0")
    return msgspec.json.encode(value).decode()


def is_true(value: object) -> bool:
    """As in Python, except that the words "no" and "false" are false."""
    answer = as_boolean(value)
    return bool(value) if answer is None else answer


def convert(value: Any, wanted: SlotType) -> Any:
    """The value as its slot's type, or None if it is not of that type."""
    value = (value.strip() or None) if isinstance(value, str) else value
    match wanted:
        case "any":
            return value
        case "text" if not isinstance(value, list | dict):
            return as_text(value) or None
        case "number":
            return as_number(value)
        case "integer" if (number := as_number(value)) is not None and number == int(number):
            return int(number)
        case "boolean":
            return as_boolean(value)
        case "date" if isinstance(value, str):
            with suppress(ValueError):
                return date.fromisoformat(value).isoformat()
    return None


def placeholders(template: object) -> list[str]:
    found = PLACEHOLDER.finditer(template) if isinstance(template, str) else ()
    return [each["slot"] for each in found]


def pieces(template: str, known: frozenset[str], lookup: Lookup) -> Iterator[str]:
    """Yield the pieces of a filled template. A placeholder that names no slot is left as it is."""
    end = 0
    for found in PLACEHOLDER.finditer(template):
        value = lookup(found["slot"])
        if value is not None or found["slot"] in known:
            yield template[end : found.start()]
            yield as_text(value)
            end = found.end()
    yield template[end:]
