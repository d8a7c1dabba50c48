"""A node's `when`: comparisons, joined by `&&` and the looser `||`."""

import re
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.translators.archon.scope import FIELD, ID, VARIABLE, Scope
from waypost.domain.expressions.filters import NUMBER
from waypost.domain.expressions.tree import Constant, Node

_COMPARISON = re.compile(
    rf"\s*(?P<read>\$(?:LOOP_PREV\.)?{ID}\.{ID}(?:\.{FIELD})?)\s*(?P<sign>[=!<>]=|[<>])\s*"
    r"""(?:'(?P<single>[^']*)'|"(?P<double>[^"]*)"|(?P<bare>-?[0-9]+(?:\.[0-9]+)?|true|false))"""
    r"\s*(?P<joint>&&|\|\||\Z)",
    re.ASCII,
)


def condition(written: str, scope: Scope, place: Place) -> Node:
    alternatives, at, joint = list[list[Node]](), 0, "||"
    while joint:
        if (found := _COMPARISON.match(written, at)) is None:
            place.refuse(
                f"`{written[:100]}` is no condition, so Archon would always skip the node. Write "
                "comparisons such as $check.output == 'yes', joined by && or ||, with no brackets."
            )
        alternatives += [[]] if joint == "||" else []
        alternatives[-1].append(_compared(found, _read(found["read"], scope, place)))
        at, joint = found.end(), found["joint"]
    return b.any_of(*(b.all_of(*each) for each in alternatives))


def _read(written: str, scope: Scope, place: Place) -> Node:
    """Resolve a variable. `$id.field` is short for `$id.output.field`."""
    found = VARIABLE.fullmatch(written) or VARIABLE.fullmatch(written.replace(".", ".output.", 1))
    if found is None:
        place.refuse(f"`{written[:100]}` is no output, nor one field of an output.")
    return scope.variable(found, place)


def _compared(found: re.Match[str], value: Node) -> Node:
    sign: Any = found["sign"]
    other = found["single"] or found["double"] or found["bare"] or ""
    if sign in ("==", "!="):
        return b.compared(b.filtered(value, "string"), sign, other)
    if not NUMBER.fullmatch(other.strip()):
        return b.FALSE
    number = float(other)
    return b.ordered(value, sign, Constant(int(number) if number.is_integer() else number))
