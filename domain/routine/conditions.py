"""Conditions on the state that the program publishes, such as `has_item:Egg`."""

import operator
import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import lru_cache

from waypost.domain.core.errors import InvalidInput

NEAR = 3
"""How many tiles away the position may be for a `location` to match."""

INVENTORY_SLOTS = 28

_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "==": operator.eq,
    "": operator.eq,
}
_PLACEHOLDERS = {
    "OPN": r"((?:<=|>=|==|<|>|)) ?(-?[0-9]{1,18})",
    "Name": r"(\S.*)",
    "SKILL": r"([a-z]+)",
    "ID": r"([0-9]{1,18})",
    **dict.fromkeys("NXY", r"(-?[0-9]{1,18})"),
    **{mark: f" ?{mark} ?" for mark in ":,-"},
}

_FORMS: dict[str, Callable[..., bool]] = {
    "location:X,Y": lambda s, x, y: _is_near(s, "x", x) and _is_near(s, "y", y),
    "plane:N": lambda s, n: _compares(_number(s, "player", "location", "plane"), "", n),
    "has_item:Name": lambda s, name: _has_item(s, name),
    "no_item:Name": lambda s, name: not _has_item(s, name),
    "inventory_count:OPN": lambda s, op, n: _compares(len(_items(s)), op, n),
    "inventory_full": lambda s: _slots_used(s) >= INVENTORY_SLOTS,
    "dialogue": lambda s: _at(s, "dialogue", "open") is True,
    "no_dialogue": lambda s: _at(s, "dialogue", "open") is not True,
    "idle": lambda s: _at(s, "player", "isMoving") is False,
    "tutorial_progress:OPN": lambda s, op, n: _compares(_number(s, "tutorial", "progress"), op, n),
    "varp:ID:OPN": lambda s, key, op, n: _compares(_number(s, "vars", "varps", key), op, n),
    "varbit:ID:OPN": lambda s, key, op, n: _compares(_number(s, "vars", "varbits", key), op, n),
    "SKILL_level:N": lambda s, skill, n: _compares(_level(s, skill), ">=", n),
    "skill_diff:SKILL-SKILL:OPN": lambda s, a, b, op, n: _compares(_lead(s, a, b), op, n),
}
FORMS = tuple(_FORMS)


def holds(condition: str, state: object) -> bool:
    """A value that the state lacks, or holds as another type, compares as false."""
    return read_condition(condition)(state)


@lru_cache(maxsize=1_024)
def read_condition(text: str) -> Callable[[object], bool]:
    plain = " ".join(text.lower().split())
    for form, test in _FORMS.items():
        pattern = re.sub("|".join(_PLACEHOLDERS), lambda found: _PLACEHOLDERS[found[0]], form)
        if found := re.fullmatch(pattern, plain):
            return _applied(test, found.groups())
    raise InvalidInput("Invalid condition", f"'{text[:100]}' {_fault(plain)}")


def _applied(test: Callable[..., bool], arguments: tuple[str, ...]) -> Callable[[object], bool]:
    return lambda state: test(state, *arguments)


def _fault(condition: str) -> str:
    word = condition.partition(":")[0].strip()[:100]
    if word == "no_item_in_bank":
        return "cannot be tested: the program's state does not show the bank."
    forms = {form.partition(":")[0].lower(): form for form in FORMS}
    close = get_close_matches("skill_level" if word.endswith("_level") else word, forms, n=1)
    advice = f"Write it as {forms[close[0]]}" if close else f"Known: {', '.join(FORMS)}"
    comparing = " (OPN is a number, alone or after <=, >=, < or >)" if "OPN" in advice else ""
    return f"is not a condition. {advice}{comparing}."


def _at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _number(state: object, *path: str) -> float | None:
    value = _at(state, *path)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < 1e300 else None


def _compares(value: float | None, op: str, number: str) -> bool:
    return value is not None and _OPERATORS[op](value, int(number))


def _is_near(state: object, axis: str, target: str) -> bool:
    place = _number(state, "player", "location", axis)
    return place is not None and abs(place - int(target)) <= NEAR


def _items(state: object) -> list[object]:
    items = _at(state, "player", "inventory", "items")
    return [item for item in items if item is not None] if isinstance(items, list) else []


def _has_item(state: object, wanted: str) -> bool:
    for item in _items(state):
        name = re.sub(r" x[0-9]+$", "", item) if isinstance(item, str) else _at(item, "name")
        if isinstance(name, str) and " ".join(name.lower().split()) == wanted:
            return True
    return False


def _slots_used(state: object) -> float:
    used = _number(state, "player", "inventory", "used")
    return len(_items(state)) if used is None else used


def _level(state: object, skill: str) -> float | None:
    level = _number(state, "player", "skills", skill, "level")
    return _number(state, "skills", skill, "level") if level is None else level


def _lead(state: object, first: str, second: str) -> float | None:
    ahead, behind = _level(state, first), _level(state, second)
    return None if ahead is None or behind is None else ahead - behind
