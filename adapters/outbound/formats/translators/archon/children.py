"""`workflow` nodes: another workflow as a run of its own, once or for each item."""

from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.translation.draft import Marked
from waypost.adapters.outbound.formats.translators.archon import shapes
from waypost.adapters.outbound.formats.translators.archon.graph import Made, Output, Written
from waypost.adapters.outbound.formats.translators.archon.scope import MESSAGE, SETTINGS, Scope
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node, path_to

_ITEM = path_to("item")


def given_to_child(written: Written, scope: Scope) -> dict[str, Node]:
    node, _, place, _ = written
    given = {key: scope.value(value, place.at("with", key)) for key, value in node.given.items()}
    if node.fan_out:
        given[MESSAGE[0]] = b.filtered(_ITEM, "string")
        given |= {node.fan_out.alias: _ITEM} if node.fan_out.alias else {}
    elif node.input:
        given[MESSAGE[0]] = scope.text(node.input, place.at("input"))
    return given


def child(
    written: Written, scope: Scope, name: str, given: dict[str, Node], book: Marked, inner: Output
) -> Made:
    node, _, place, _ = written
    draft, output = scope.run.draft, inner._replace(step=f"{name}.{inner.step}")
    given = {each: scope.run.setting(each) for each in SETTINGS if each in book["inputs"]} | given
    step = draft.step(place, name, uses=book, with_=given)
    isolate = node.isolation == "worktree" or None
    if (fan := node.fan_out) is None:
        return Made([draft.change(step, isolate=isolate)], output)
    draft.pass_over(fan, place.at("fan_out"), shapes.NOT_APPLIED)
    value = output.whole
    if fan.join == "all_done":
        draft.change(step, on_failure="continue")
        why = path_to("steps", name, "note")
        mark = {"archon_failed": b.TRUE, "error": why, "status": Constant("failed")}
        marker = tree.MapOf(tuple((Constant(key), each) for key, each in mark.items()))
        value = tree.If(b.ended(name, "passed"), value, marker)
    each = draft.step(
        place,
        scope.beside(name, "each"),
        for_each=b.filtered(scope.value(fan.items, place.at("fan_out", "items")), "from_json"),
        parallel=fan.max_parallel,
        isolate=isolate,
        steps=[step, draft.step(place, scope.beside(name, "result"), value=value)],
    )
    return Made([each], Output(each["id"], "data"))
