"""Rewriting a script that has values pasted into it, so that it gets them through `env`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions.building import or_fail
from waypost.adapters.outbound.formats.translation.shell_syntax import MARK, Scanner, Spot
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Expression, Node

_FORMS = {
    "bare": '"${%s}"',
    "double": "${%s}",
    "comment": "${%s}",
    "single": "'\"${%s}\"'",
    "dollar": "'\"${%s}\"$'",
}
_WHOLE_NUMBER = r"\A\s*-?[0-9]*\s*\Z"


class Pasted(NamedTuple):
    written: str
    value: Node
    name: str
    """The name of its variable, which must have no other meaning to a shell."""
    is_a_variable: bool = False
    """Whether it is written as that variable, which the shell can fill in by itself."""


def spliced(parts: Sequence[str | Pasted], place: Place) -> tuple[str, dict[str, Node]]:
    """Return the script and its `env`. A value that the shell would still run is reported."""
    own = [part for part in parts if isinstance(part, str)]
    if any(MARK in part for part in own):
        place.refuse("A command cannot hold a NUL character.")
    marked = "".join(part if isinstance(part, str) else MARK for part in parts)
    spots, words = Scanner(marked).spots, set(re.findall(r"\w+", marked))
    script, at, env = [], 0, dict[str, Node]()
    for part in parts:
        if isinstance(part, str):
            script.append(part)
        else:
            script.append(_reference(part, spots.get(at, Spot("glued")), env, words, place))
        at += len(part) if isinstance(part, str) else 1
    return "".join(script), env


def _reference(
    pasted: Pasted, spot: Spot, env: dict[str, Node], words: set[str], place: Place
) -> str:
    written, value, name, is_a_variable = pasted
    is_foreign = any(path[0] != "run" or path[1:] == ("task",) for path in _paths(value))
    is_pasted_too = spot.quoting in ("single", "dollar") and not spot.code_of
    if is_a_variable and spot.quoting != "sealed" and not is_pasted_too:
        return written
    if why := _objection(spot, is_foreign):
        place.error(f"`{written[:100]}` {why}", written.partition("\n")[0])
        return ""
    if spot.is_number and is_foreign:
        value = or_fail(value, tree.Search(value, _WHOLE_NUMBER), "a value that is no whole number")
    stem = name = name if is_a_variable else re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_")
    number = 1
    while not is_a_variable and (name in words or env.get(name, value) != value):
        number += 1
        name = f"{stem}_{number}"
    env.setdefault(name, value)
    return _FORMS[spot.quoting] % name


def _objection(spot: Spot, is_foreign: bool) -> str:
    if spot.quoting == "sealed":
        return (
            "is in a quoted here-document, where no variable reaches. Take the quotes off its word."
        )
    if spot.quoting == "glued":
        return "follows a `$` or a backslash, or is part of a name, so no variable can stand there."
    if spot.code_of and is_foreign and spot.quoting != "comment":
        return (
            f"would be run as code by {spot.code_of}, and waypost keeps a value as text. "
            "Put it in a variable, and let the code read that."
        )
    return ""


def _paths(node: Node) -> list[tuple[str, ...]]:
    return list(tree.paths(Expression("", node)))
