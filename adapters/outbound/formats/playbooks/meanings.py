"""Deciding whether a playbook uses a key with waypost's meaning.

The first release ignored these keys, so an older playbook may use one for something else.
"""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from waypost.adapters.outbound.formats.document import lookup
from waypost.adapters.outbound.formats.expressions.compiler import unbraced
from waypost.adapters.outbound.formats.expressions.jinja import BadExpression, parse
from waypost.adapters.outbound.formats.mistakes.schemas import KEYWORDS
from waypost.adapters.outbound.formats.playbooks.durations import seconds_in
from waypost.domain.expressions import tree


class Sense(IntEnum):
    OURS = 0
    DOUBTFUL = 1
    """An error in a playbook that uses other new keys, and ignored in any other playbook."""
    OTHER = 2


class Meaning(NamedTuple):
    sense: Callable[[Any], Sense]
    takes: str


_PATH = r"(?:(?:inputs|steps|vars)(?:\.\w|\[)|run\.(?:id|task|dir)\b|loop\.index\b)"
_BOOLEANS = ("true", "false", "yes", "no", "on", "off")


def _ours_if(test: Callable[[Any], object], otherwise: Sense = Sense.DOUBTFUL) -> Any:
    return lambda value: Sense.OURS if test(value) else otherwise


def _expression(value: object) -> Sense:
    if not isinstance(value, str) or "${{" in value:
        return Sense.OURS if isinstance(value, bool) else Sense.OTHER
    try:
        expression = tree.Expression(value, parse(unbraced(value)))
    except BadExpression:
        if re.match(rf"(?:[\s({{!]|not\b)*+{_PATH}", value):
            return Sense.OURS
        is_attempt = re.search(rf"\b{_PATH}|\bitem\.\w|^item is |[=!<>]=|\{{\{{", value)
        return Sense.DOUBTFUL if is_attempt else Sense.OTHER
    if isinstance(node := expression.tree, tree.Constant):
        return Sense.OURS if isinstance(node.value, bool) else Sense.OTHER
    read = [".".join(path) for path in tree.paths(expression)]
    return Sense.OURS if not read or any(re.match(_PATH, p) for p in read) else Sense.DOUBTFUL


def _items(value: object) -> Sense:
    return Sense.OURS if isinstance(value, list) else _expression(value)


def _is_schema(value: object) -> bool:
    """Whether a value is a JSON Schema. `required: true` marks another tool's input instead."""
    if not isinstance(value, dict) or isinstance(value.get("required"), bool):
        return False
    return not value or not KEYWORDS.isdisjoint(value)


def _inputs(value: object) -> Sense:
    if not isinstance(value, dict):
        return Sense.OTHER
    is_ours = not value or any(each is None or _is_schema(each) for each in value.values())
    return Sense.OURS if is_ours else Sense.DOUBTFUL


def _returns(value: object) -> Sense:
    if _is_schema(value):
        return Sense.OURS
    return Sense.DOUBTFUL if isinstance(value, dict | bool) else Sense.OTHER


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


def _is_steps(value: object) -> bool:
    return isinstance(value, list) and any(lookup(step, "id") is not None for step in value)


def _playbook(value: object) -> Sense:
    is_written_out = _is_steps(lookup(value, "steps"))
    return Sense.OURS if is_written_out else _WORD(value)


_TEXT = _ours_if(lambda value: isinstance(value, str) and value.strip())
_WORD: Callable[[Any], Sense] = _ours_if(
    lambda value: isinstance(value, str) and len(value.split()) == 1
)
_MAP = _ours_if(lambda value: isinstance(value, dict), Sense.OTHER)
_SWITCH = Meaning(_ours_if(lambda value: str(value).lower() in _BOOLEANS), "true or false")
_CONDITION = Meaning(_expression, "an expression, such as `inputs.risk == 'high'`")
_TIME = "a length of time with its unit, such as 90s, 10m or 2h"

INPUTS = Meaning(
    _inputs,
    "a JSON Schema for each name, as in `slug: {type: string}`, with a `default` if optional",
)
OUTCOME = Meaning(
    _ours_if(lambda value: lookup(value, "command") is not None, Sense.OTHER),
    "a command, as in `{command: pytest -q}`",
)
ROUTE_KEYS = {"when": _CONDITION}
VERIFY_KEYS = {
    "expect": Meaning(_ours_if(lambda v: str(v).lower() in ("pass", "fail")), "`pass` or `fail`"),
    "keep": _SWITCH,
}
STEP_KEYS = {
    "prompt_file": Meaning(_TEXT, "a file's path"),
    "run": Meaning(_TEXT, "a shell command"),
    "ask": Meaning(_TEXT, "a question"),
    "value": Meaning(lambda _: Sense.OURS, "a value"),
    "steps": Meaning(_ours_if(_is_steps), "a list of steps, each with an `id`"),
    "uses": Meaning(_playbook, "a playbook's name, or its `inputs` and `steps`"),
    "wait": Meaning(_ours_if(lambda value: seconds_in(value) is not None), _TIME),
    "finish": Meaning(
        _ours_if(lambda value: str(value).lower() in ("success", "failure")),
        "`success` or `failure`",
    ),
    "when": _CONDITION,
    "for_each": Meaning(_items, "a list, or an expression such as `steps.plan.output`"),
    "until": _CONDITION,
    "returns": Meaning(_returns, "a JSON Schema, such as `{type: array}`"),
    "timeout": Meaning(_ours_if(seconds_in, Sense.OTHER), _TIME),
    "agent": Meaning(_WORD, "the name of an agent in config.toml"),
    "read_only": _SWITCH,
    "isolate": _SWITCH,
    "shell": Meaning(_WORD, "a shell's name"),
    "keep": _SWITCH,
    "options": Meaning(_ours_if(lambda value: isinstance(value, list)), "a list"),
    "with": Meaning(_ours_if(lambda value: isinstance(value, dict)), "a value for each input"),
    "reason": Meaning(_TEXT, "text"),
    "as": Meaning(_WORD, "a name"),
    "max": Meaning(_ours_if(_is_count), "a number of rounds"),
    "parallel": Meaning(
        _ours_if(lambda v: isinstance(v, bool) or _is_count(v)), "true or a number"
    ),
    "env": Meaning(_MAP, "a value for each variable"),
}
GOES_WITH = {
    "shell": ("run",),
    "keep": ("run",),
    "options": ("ask",),
    "with": ("uses",),
    "reason": ("finish",),
    "as": ("for_each",),
    "max": ("until",),
    "parallel": ("for_each", "steps"),
    "env": ("run", "verify"),
}
"""Keys that have no effect without one of certain others, which come earlier in STEP_KEYS."""
