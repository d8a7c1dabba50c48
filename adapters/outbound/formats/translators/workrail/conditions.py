"""WorkRail's conditions, which compare leniently because an agent sets the values."""

import re
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.translators.workrail.scope import Scope
from waypost.domain.expressions import tree
from waypost.domain.expressions.filters import NUMBER
from waypost.domain.expressions.tree import Node
from waypost.domain.expressions.values import as_text

_ORDERS: dict[str, tree.Operator] = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_PATTERNS = {"contains": "%s", "startsWith": r"\A%s", "endsWith": r"%s\Z"}
_WORDS = {True: ["true", "yes", "1"], False: ["false", "no", "0"]}
_OPERATORS = ("equals", "not_equals", "in", *_ORDERS, *_PATTERNS)


def condition(written: Any, scope: Scope, place: Place) -> Node:
    match written:
        case None:
            return b.TRUE
        case {"var": str() as name, **tests} if len(tests) < 2:
            value = scope.read(name)
            for operator, other in tests.items():
                return _test(value, str(operator), other, place.at(str(operator)))
            # both are truthy in JavaScript
            return b.any_of(value, b.compared(value, "in", [[], {}]))
        case {"not": inner, **rest} if not rest:
            return b.negated(condition(inner, scope, place.at("not")))
        case {"and": list() as parts, **rest} | {"or": list() as parts, **rest} if not rest:
            key, join = ("and", b.all_of) if "and" in written else ("or", b.any_of)
            return join(*(condition(each, scope, place.at(key, n)) for n, each in enumerate(parts)))
        case dict() if not written:
            return b.TRUE
    place.refuse("A condition is `var` with at most one operator, or one of `and`, `or` and `not`.")


def _test(value: Node, operator: str, other: Any, place: Place) -> Node:
    if operator in ("equals", "not_equals"):
        return _equals(value, other) if operator == "equals" else b.negated(_equals(value, other))
    if operator == "in" and isinstance(other, list):
        return b.any_of(*(_equals(value, each) for each in other))
    if operator in _ORDERS and isinstance(other, int | float) and not isinstance(other, bool):
        return b.all_of(b.is_number(value), b.compared(value, _ORDERS[operator], other))
    if operator in _PATTERNS and isinstance(other, str | int | float):
        return _holds_text(value, operator, as_text(other).lower())
    if operator in _OPERATORS:
        takes = "a list" if operator == "in" else "a number" if operator in _ORDERS else "text"
        place.refuse(f"`{operator}` takes {takes}.")
    place.refuse(f"Waypost has no operator `{operator[:100]}`. It has {', '.join(_OPERATORS)}.")


def _equals(value: Node, other: Any) -> Node:
    word = b.filtered(b.filtered(value, "trim"), "lower")
    if isinstance(other, bool):
        return b.compared(word, "in", _WORDS[other])
    if isinstance(other, int | float):
        return b.compared(b.filtered(value, "float", None), "==", other)
    if not isinstance(other, str):
        return b.compared(value, "==", None) if other is None else b.FALSE
    wanted = other.strip().lower()
    alike: list[Any] = [truth for truth, words in _WORDS.items() if wanted in words[1:]]
    alike += [float(wanted)] if NUMBER.fullmatch(wanted) else []
    is_text = b.is_text(value) if wanted[:1] in ("", "[", "{") else None
    is_same = b.all_of(is_text, b.compared(word, "==", wanted))
    return b.any_of(is_same, b.one_of(value, alike) if alike else None)


def _holds_text(value: Node, operator: str, part: str) -> Node:
    # for a plain word, searching a list's JSON works as well
    if operator == "contains" and re.fullmatch(r"[\w.-]+", part):
        return tree.Compare(tree.Constant(part), "in", b.filtered(value, "lower"))
    text = b.filtered(tree.If(b.is_list(value), b.filtered(value, "join", ","), value), "lower")
    return tree.Search(text, _PATTERNS[operator] % re.escape(part))
