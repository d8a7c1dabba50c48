"""The value of an expression.

A name's value may hold lazy mappings at any depth. A key is looked up only when it is reached,
and a mapping is listed only if it is itself used as a value.
"""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from waypost.domain.expressions import tree
from waypost.domain.expressions.filters import FILTERS
from waypost.domain.expressions.tree import Expression, Json, Node
from waypost.domain.expressions.values import (
    Allowance,
    ExpressionError,
    as_text,
    brief,
    same,
    type_of,
)

__all__ = ["ExpressionError", "as_text", "evaluate", "holds", "render"]

Quote = Callable[[str], str]

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MAX_LEVELS = 200


class Names(Protocol):
    def get(self, name: str, /) -> Any:
        """The value of a name, or None if it has none."""


def evaluate(expression: Expression, names: Names) -> Json:
    evaluation = Evaluation(names)
    return evaluation.plain(evaluation.value(expression.tree))


def holds(expression: Expression, names: Names) -> bool:
    """Evaluate a condition. False, null, zero, and an empty string, list or map are false."""
    return bool(Evaluation(names).value(expression.tree))


def render(expression: Expression, names: Names, quote: Quote | None = None) -> str:
    """The expression as text. `quote` is applied to each value that is put in."""
    node = expression.tree
    parts = node.parts if isinstance(node, tree.Template) else (node,)
    return Evaluation(names).fill(parts, quote or str)


class Evaluation(Allowance):
    def __init__(self, names: Names) -> None:
        super().__init__()
        self._names = names
        self._level = 0

    def value(self, node: Node) -> Any:
        self._level += 1
        if self._level > MAX_LEVELS:
            raise ExpressionError(f"the expression is nested more than {MAX_LEVELS} levels deep")
        value = self._value(node)
        self._level -= 1
        return value

    def fill(self, parts: tuple[str | Node, ...], quote: Quote = str) -> str:
        return "".join(
            [
                part if isinstance(part, str) else quote(self.text(self.value(part)))
                for part in parts
            ]
        )

    def _value(self, node: Node) -> Any:
        match node:
            case tree.Constant(value):
                return value
            case tree.Name(name):
                return self._names.get(name)
            case tree.Field(of, key):
                return self._field(self.value(of), self.value(key))
            case tree.ListOf(items):
                return [self.value(item) for item in items]
            case tree.MapOf(pairs):
                return {self.text(self.value(key)): self.value(item) for key, item in pairs}
            case tree.Compare(left, sign, right):
                return self._compare(self.value(left), sign, self.value(right))
            case tree.And(operands) | tree.Or(operands):
                value = isinstance(node, tree.And)
                for operand in operands:
                    value = self.value(operand)
                    if bool(value) == isinstance(node, tree.Or):
                        break
                return value
            case tree.Not(of):
                return not self.value(of)
            case tree.If(condition, then, otherwise):
                return self.value(then if self.value(condition) else otherwise)
            case tree.Filter(of, name, arguments):
                if len(arguments) > FILTERS[name].most_arguments:
                    raise ExpressionError(f"{name} has too many arguments")
                return FILTERS[name].apply(self, self.value(of), *map(self.value, arguments))
            case tree.Search(of, pattern):
                return _search(pattern, self.text(self.value(of)))
            case tree.Template(parts):
                return self.fill(parts)

    def _field(self, of: Any, key: Any) -> Any:
        if isinstance(of, Mapping):
            return of.get(key if isinstance(key, str) else self.text(key))
        if isinstance(of, list | tuple | str) and type_of(key) == "number":
            return of[int(key)] if -len(of) <= key < len(of) and key == int(key) else None
        return None

    def _compare(self, left: Any, sign: str, right: Any) -> bool:
        if sign in ("==", "!="):
            return self._same(left, right) == (sign == "==")
        if sign in ("in", "not in"):
            return self._within(left, right) == (sign == "in")
        if type_of(left) != type_of(right) or type_of(left) not in ("number", "string"):
            hint = {type_of(left), type_of(right)} == {"number", "string"}
            raise ExpressionError(
                f"{sign} cannot compare {brief(left)} with {brief(right)}"
                + ("; `| float` makes a number of text" if hint else "")
            )
        return bool(ORDERS[sign](left, right))

    def _same(self, left: Any, right: Any) -> bool:
        return type_of(left) == type_of(right) and same(self.plain(left), self.plain(right))

    def _within(self, part: Any, whole: Any) -> bool:
        if whole is None:
            return False
        if isinstance(whole, list | tuple):
            return any(self._same(part, item) for item in whole)
        if isinstance(whole, Mapping):
            return part is not None and self.text(part) in whole
        if isinstance(whole, str) and isinstance(part, str):
            return part in whole
        raise ExpressionError(f"`in` cannot look for {brief(part)} in {brief(whole)}")


def _search(pattern: str, text: str) -> bool:
    try:
        return re.search(pattern, text) is not None
    except re.error as error:
        raise ExpressionError(f"{brief(pattern)} is not a pattern: {error}") from None
