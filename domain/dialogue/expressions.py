"""Conditions as trees. They are walked, never given to `eval`."""

import operator
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from waypost.domain.dialogue.values import Lookup, as_boolean, as_number, is_true

Operator = Literal["==", "!=", "<", "<=", ">", ">=", "contains"]
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Constant(Struct, frozen=True, tag="constant"):
    value: str | bool | int | float | None


class Name(Struct, frozen=True, tag="slot"):
    slot: str


class Compare(Struct, frozen=True, tag="compare"):
    left: Constant | Name
    operator: Operator
    right: Constant | Name


class Logic(Struct, frozen=True, tag="logic"):
    operator: Literal["and", "or", "not"]
    parts: tuple["Expression", ...]


Expression = Constant | Name | Compare | Logic


def evaluate(expression: Expression, lookup: Lookup) -> Any:
    match expression:
        case Constant(value):
            return value
        case Name(slot):
            return lookup(slot)
        case Compare(left, how, right):
            return compare(evaluate(left, lookup), how, evaluate(right, lookup))
        case Logic(joint, parts):
            truths = (holds(part, lookup) for part in parts)
            return all(truths) if joint == "and" else any(truths) == (joint == "or")


def holds(expression: Expression, lookup: Lookup) -> bool:
    return is_true(evaluate(expression, lookup))


def compare(left: object, how: Operator, right: object) -> bool:
    """Compare two values. Ordering works on numbers, or on two other strings such as dates."""
    if how in ("==", "!="):
        return _equal(left, right) == (how == "==")
    if how == "contains":
        if isinstance(left, list):
            return any(_equal(item, right) for item in left)
        return isinstance(left, str) and isinstance(right, str) and right in left
    first, second = as_number(left), as_number(right)
    if first is not None and second is not None:
        return bool(_ORDERS[how](first, second))
    if isinstance(left, str) and isinstance(right, str) and first is second:
        return bool(_ORDERS[how](left, right))
    return False


def names(expression: Expression | None) -> Iterator[str]:
    match expression:
        case Name(slot):
            yield slot
        case Compare(left, _, right):
            yield from (*names(left), *names(right))
        case Logic(_, parts):
            yield from (name for part in parts for name in names(part))


def _equal(left: object, right: object) -> bool:
    if (answer := as_boolean(left)) is not None or isinstance(right, bool):
        return answer == as_boolean(right)
    if isinstance(left, int | float) or isinstance(right, int | float):
        return as_number(left) == as_number(right)
    return left == right
