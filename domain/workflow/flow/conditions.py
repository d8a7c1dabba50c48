"""Evaluating an author's conditions, and explaining the result."""

from typing import Any

from waypost.domain.expressions.evaluate import ExpressionError, holds
from waypost.domain.expressions.tree import Expression, paths
from waypost.domain.expressions.values import brief
from waypost.domain.workflow.names import Names

MAX_VALUES_SHOWN = 5
IS_FALSE = "Condition is false: "


class Fault(Exception):
    """A step cannot go on as written. It fails, with this as its note."""

    def __init__(self, key: str, cause: Exception | str) -> None:
        super().__init__(f"Its `{key}` could not be used: {cause}.")


def is_true(key: str, condition: Expression, names: Names) -> bool:
    try:
        return holds(condition, names)
    except ExpressionError as error:
        raise Fault(key, error) from None


def is_surely_false(condition: Expression | None, names: Names) -> bool:
    """Whether a condition is false beyond doubt. Only then is a gate waived."""
    try:
        return condition is not None and not holds(condition, names) and not names.doubtful
    except ExpressionError:
        return False


def why_false(condition: Expression, names: Names) -> str:
    read = [path for path in dict.fromkeys(paths(condition)) if path[1:] or path == ("item",)]
    values = ", ".join(
        f"{'.'.join(path)} is {brief(_value(names, path))}" for path in read[:MAX_VALUES_SHOWN]
    )
    return IS_FALSE + condition.source.strip() + (values and f" ({values})")


def _value(names: Names, path: tuple[str, ...]) -> Any:
    value: Any = names
    for key in path:
        if isinstance(value, list) and str(key).isdecimal():
            value = value[int(key)] if int(key) < len(value) else None
        else:
            value = value.get(key) if hasattr(value, "get") else None
    return value
