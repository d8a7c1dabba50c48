"""The filters of the expression language. Each treats null as empty."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from waypost.domain.expressions.tree import FilterName
from waypost.domain.expressions.values import (
    Allowance,
    ExpressionError,
    as_json,
    brief,
    from_json,
    type_of,
)

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


class Rule(NamedTuple):
    apply: Callable[..., Any]
    most_arguments: int = 0


def _default(_: Allowance, value: Any, fallback: Any = "", if_false: Any = False) -> Any:
    return fallback if value is None or (if_false and not value) else value


def _float(allowance: Allowance, value: Any, *fallback: Any) -> Any:
    text = allowance.text(value).strip()
    if NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    if fallback:
        return fallback[0]
    raise ExpressionError(f"float needs a number, and got {brief(value)}")


def _from_json(allowance: Allowance, value: Any) -> Any:
    return from_json(allowance.text(value)) if isinstance(value, str) else value


def _join(allowance: Allowance, value: Any, separator: Any = "") -> str:
    if value is None:
        return ""
    if not isinstance(value, list | tuple | Mapping):
        raise ExpressionError(f"join needs a list, and got {brief(value)}")
    between = allowance.text(separator)
    allowance.spend(len(between) * len(value))
    return between.join(allowance.text(item) for item in value)


def _length(_: Allowance, value: Any) -> int:
    if value is None:
        return 0
    if not isinstance(value, str | list | tuple | Mapping):
        raise ExpressionError(f"length needs a list, a map or text, and got {brief(value)}")
    return len(value)


def _lines(allowance: Allowance, value: Any) -> list[str]:
    """The lines that are not blank."""
    if value is not None and not isinstance(value, str):
        raise ExpressionError(f"lines needs text, and got {brief(value)}")
    return [line.removesuffix("\r") for line in allowance.text(value).split("\n") if line.strip()]


FILTERS: dict[FilterName, Rule] = {
    "default": Rule(_default, 2),
    "float": Rule(_float, 1),
    "from_json": Rule(_from_json),
    "join": Rule(_join, 1),
    "length": Rule(_length),
    "lines": Rule(_lines),
    "lower": Rule(lambda allowance, value: allowance.text(value).lower()),
    "string": Rule(Allowance.text),
    "tojson": Rule(lambda allowance, value: as_json(allowance.plain(value))),
    "trim": Rule(lambda allowance, value: allowance.text(value).strip()),
    "type": Rule(lambda _, value: type_of(value)),
}
