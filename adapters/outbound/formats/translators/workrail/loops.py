"""The four kinds of loop."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.mistakes.clashes import KEYWORDS
from waypost.adapters.outbound.formats.translation.draft import Marked
from waypost.adapters.outbound.formats.translators.workrail import shapes
from waypost.adapters.outbound.formats.translators.workrail.conditions import condition
from waypost.adapters.outbound.formats.translators.workrail.outputs import let_decide
from waypost.adapters.outbound.formats.translators.workrail.scope import Round, Scope, shifted
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node


def loop_keys(
    loop: shapes.Loop, name: str, scope: Scope, place: Place, body: Callable[[Scope], list[Marked]]
) -> dict[str, Any]:
    """Return the keys of the loop's group. The run continues when the loop reaches its cap."""
    run, cap = scope.run, loop.max_iterations
    run.draft.pass_over(loop, place, {})
    keys: dict[str, Any] = {}
    if loop.type == "forEach":
        if loop.items is None:
            place.refuse("A forEach needs `items`, the name of a list.")
        keys = {"for_each": scope.read(loop.items)}
    round_ = Round(name, loop, _alias(loop, scope), len(run.reads))
    setters = len(run.setters)
    steps = body(inside := scope.within(round_))
    if keys:
        keys["as"] = round_.alias
    elif loop.is_decided:
        if not round_.deciders and run.setters[setters:]:
            let_decide(last := run.setters[-1][0])
            round_.deciders.append(last["id"])
        keys = {"until": round_.is_stopped}
    else:
        first = replace(scope, fixed={loop.iteration_var: Constant(1)})
        later = replace(inside, fixed={loop.iteration_var: shifted(b.ROUND, 1, loop)})
        keys = (
            _counted(loop, scope, place)
            if loop.type == "for"
            else _tested(loop, first, later, place)
        )
    if "until" in keys:
        keys |= {"until": b.any_of(keys["until"], b.compared(b.ROUND, ">=", cap)), "max": cap}
    if round_.counter:
        steps.insert(0, run.draft.step(place, round_.counter, value=b.ROUND))
    return keys | {"steps": steps}


def _counted(loop: shapes.Loop, scope: Scope, place: Place) -> dict[str, Node]:
    if loop.count is None:
        place.refuse("A for loop needs a `count`: a number, or the name of one.")
    count: Node = Constant(loop.count)
    if isinstance(loop.count, str):
        count = b.filtered(count if loop.count.isdecimal() else scope.read(loop.count), "float", 0)
    return {"when": b.compared(count, ">", 0), "until": tree.Compare(b.ROUND, ">=", count)}


def _tested(loop: shapes.Loop, first: Scope, later: Scope, place: Place) -> dict[str, Node]:
    source = loop.condition_source
    written = source.condition if source else loop.condition
    place = place.at(*(["conditionSource"] if source else []), "condition")
    if written is None:
        place.refuse(f"A `{loop.type}` loop needs a `condition` or a `conditionSource`.")
    before, after = (condition(written, scope, place) for scope in (first, later))
    if loop.type == "while":
        return {"when": before, "until": b.negated(after)}
    return {"when": b.negated(before), "until": after}


def _alias(loop: shapes.Loop, scope: Scope) -> str:
    """Return the item's own name if it is a free identifier, or else a generated one."""
    name = loop.item_var
    taken = (*KEYWORDS, *tree.NAMES, *(each.alias.lower() for each in scope.rounds))
    is_free = name.isascii() and name.isidentifier() and name.lower() not in taken
    return name if is_free else f"item{len(scope.rounds) + 1}"
