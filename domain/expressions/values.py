"""JSON values: converting them to text, comparing them and limiting their size."""

import json
import math
from collections.abc import Mapping
from typing import Any

import msgspec

from waypost.domain.expressions.tree import Json

MAX_SIZE = 25_000_000
"""The characters that one evaluation may handle. Each value counts as VALUE_SIZE more."""
VALUE_SIZE = 10
MAX_DEPTH = 100
BRIEF = 60


class ExpressionError(Exception):
    """An expression cannot be evaluated. Its text is the cause."""


class Allowance:
    """The remaining size budget of one evaluation."""

    def __init__(self) -> None:
        self._left = MAX_SIZE

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise ExpressionError(f"the value is too large: over {MAX_SIZE:,} characters")

    def plain(self, value: Any, depth: int = 0) -> Json:
        """Copy a value into plain JSON types, charging its size to the budget."""
        self.spend(VALUE_SIZE + (len(value) if isinstance(value, str) else 0))
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if depth >= MAX_DEPTH:
            raise ExpressionError(f"the value is nested more than {MAX_DEPTH} levels deep")
        if isinstance(value, list | tuple):
            return [self.plain(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return {self.text(key): self.plain(value.get(key), depth + 1) for key in value}
        raise ExpressionError(f"{shortened(str(value))} is not a JSON value")

    def text(self, value: Any) -> str:
        value = self.plain(value)
        return "" if value is None else value if isinstance(value, str) else as_json(value)


def as_text(value: Any) -> str:
    """Convert a value to text: a string is unchanged, null is empty, and the rest become JSON."""
    return Allowance().text(value)


def as_json(value: Json) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except ValueError:
        raise ExpressionError("a number has too many digits") from None


def from_json(text: str) -> Json:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise ExpressionError(f"{brief(text)} is not JSON: {cause}") from None


def type_of(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, str):
        return "string"
    return "object" if isinstance(value, Mapping) else "array"


def same(left: Json, right: Json) -> bool:
    """Equality as JSON has it, where true is not 1."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def brief(value: Any) -> str:
    """A value in a few words, for a message."""
    if isinstance(value, Mapping):
        return "a map"
    if isinstance(value, list | tuple):
        return "a list"
    return shortened(as_json(value[:BRIEF] if isinstance(value, str) else Allowance().plain(value)))


def shortened(text: str, most: int = BRIEF) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
