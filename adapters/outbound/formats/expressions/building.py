"""Short ways for a translator to build an expression's tree."""

from collections.abc import Iterable

from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Json, Node, path_to

NULL, TRUE, FALSE = Constant(None), Constant(True), Constant(False)
ROUND = path_to("loop", "index")

_OPPOSITES: dict[str, tree.Operator] = {"==": "!=", "!=": "==", "in": "not in", "not in": "in"}


def result(step: str) -> Node:
    return path_to("steps", step, "result")


def output(step: str, *keys: str) -> Node:
    return path_to("steps", step, "output", *keys)


def ended(step: str, how: str) -> Node:
    return compared(result(step), "==", how)


def field(of: Node, *keys: str | int) -> Node:
    for key in keys:
        of = tree.Field(of, Constant(key))
    return of


def filtered(of: Node, name: tree.FilterName, *arguments: Json) -> Node:
    return tree.Filter(of, name, tuple(map(Constant, arguments)))


def compared(left: Node, operator: tree.Operator, value: Json) -> Node:
    return tree.Compare(left, operator, Constant(value))


def among(value: Json, nodes: Iterable[Node]) -> Node:
    match listed := tuple(nodes):
        case [only]:
            return compared(only, "==", value)
    return tree.Compare(Constant(value), "in", tree.ListOf(listed))


def one_of(node: Node, values: list[Json]) -> Node:
    return compared(node, "in", values) if len(values) != 1 else compared(node, "==", values[0])


def all_of(*conditions: Node | None) -> Node:
    return _joined(tree.And, TRUE, conditions)


def any_of(*conditions: Node | None) -> Node:
    return _joined(tree.Or, FALSE, conditions)


def negated(condition: Node) -> Node:
    if isinstance(condition, tree.Compare) and condition.operator in _OPPOSITES:
        return tree.Compare(condition.left, _OPPOSITES[condition.operator], condition.right)
    if isinstance(condition, Constant):
        return Constant(not condition.value)
    return condition.of if isinstance(condition, tree.Not) else tree.Not(condition)


def is_text(node: Node) -> Node:
    return compared(filtered(node, "type"), "==", "string")


def is_number(node: Node) -> Node:
    return compared(filtered(node, "type"), "==", "number")


def is_list(node: Node) -> Node:
    return compared(filtered(node, "type"), "==", "array")


def ordered(left: Node, operator: tree.Operator, right: Node) -> Node:
    """Build an ordering comparison of numbers or numeric text. It is false for any other value."""
    if (
        isinstance(right, Constant)
        and type(right.value) in (int, float)
        and abs(right.value) < 1e15
    ):
        failing = right.value + {">=": -1, "<=": 1}.get(operator, 0)
        return tree.Compare(filtered(left, "float", failing), operator, right)
    sides = [filtered(side, "float", None) for side in (left, right)]
    are_numbers = (compared(side, "!=", None) for side in sides)
    return all_of(*are_numbers, tree.Compare(sides[0], operator, sides[1]))


def or_fail(value: Node, condition: Node, cause: str) -> Node:
    """Build an expression that gives the value if the condition holds, or else fails with
    `cause`."""
    return tree.If(condition, value, filtered(Constant(cause), "float"))


def text(*parts: str | Node) -> tree.Template:
    flat = (
        p for part in parts for p in (part.parts if isinstance(part, tree.Template) else [part])
    )
    return tree.Template(tuple(part for part in flat if part != ""))


def paragraphs(*parts: str | Node) -> tree.Template:
    filled = [part for part in parts if text(part).parts]
    return text(*[each for part in filled for each in ("\n\n", part)][1:])


def _joined(
    kind: type[tree.And | tree.Or], neutral: Constant, conditions: Iterable[Node | None]
) -> Node:
    operands: list[Node] = []
    for each in filter(None, conditions):
        if isinstance(each, Constant) and bool(each.value) != neutral.value:
            return Constant(not neutral.value)
        if not isinstance(each, Constant):
            operands += each.operands if isinstance(each, kind) else [each]
    return kind(tuple(operands)) if operands[1:] else operands[0] if operands else neutral
