"""Parsing a subset of Jinja's syntax into the tree that is pinned."""

import math
import re
from functools import cache
from typing import cast

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.parser import Parser

from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.expressions import tree
from waypost.domain.expressions.filters import FILTERS
from waypost.domain.expressions.tree import Node

MAX_LENGTH = 10_000
MAX_LEVELS = 40

STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_KEY = re.compile(rf"{STRING}|\d+\.\d+|\w+|\.(\w+(?:-+\w+)*)", re.DOTALL)
_OPERATORS: dict[str, tree.Operator] = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "lteq": "<=",
    "gt": ">",
    "gteq": ">=",
    "in": "in",
    "notin": "not in",
}
_FILTERS = sorted([*FILTERS, "search"])
_LACKING: dict[type[nodes.Node], str] = {
    nodes.Test: "There is no `is`. Compare with `==` or `!=`; what is missing is `null`.",
    nodes.Call: "Nothing can be called. Use a filter, as in `| length`, or a `run` step.",
    nodes.Concat: "There is no `~`. Write the parts as text: `{{ a }}{{ b }}`.",
    nodes.Slice: "There are no slices. Take one item, as in `[0]` or `[-1]`.",
}
_HABITS = {
    r"&&|\|\||!(?!=)|\b(AND|OR|NOT)\b": " Write `and`, `or` and `not`.",
    r"===|(?<![=!<>])=(?!=)": " Compare with `==`.",
    "[\u2018\u2019\u201c\u201d]": " Replace the curly quotes with plain ones.",
}


class BadExpression(Exception):
    """An expression is invalid. The message says what is wrong and what to write instead."""


def parse(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise BadExpression(f"It is longer than {MAX_LENGTH:,} characters.")
    try:
        parser = Parser(_environment(), _KEY.sub(_bracketed, source), state="variable")
        parsed = parser.parse_expression()
        if not parser.stream.eos:
            parser.fail(f"unexpected '{parser.stream.current.value}'")
    except TemplateSyntaxError as error:
        cause = re.sub(r"'?end of (template|print statement)'?", "end", error.message or "")
        cause = re.sub(r" at \d+$", "", cause.rstrip("."))
        bare = re.sub(STRING, "", source)
        advice = next((text for sign, text in _HABITS.items() if re.search(sign, bare)), "")
        raise BadExpression(f"{cause[:1].upper()}{cause[1:]}.{advice}") from None
    except RecursionError:
        raise BadExpression(f"It is nested more than {MAX_LEVELS} levels deep.") from None
    except (ValueError, SyntaxError):
        raise BadExpression("It holds a number that cannot be read.") from None
    return _converted(parsed, 0)


@cache
def _environment() -> Environment:
    return Environment()


def _bracketed(found: re.Match[str]) -> str:
    """Rewrite a key in brackets, since Jinja reads `.review-spec` as a minus and rejects `.010`."""
    if found[1] is None:
        return found[0]
    return f"[{found[1]}]" if re.fullmatch(r"0|[1-9][0-9]{0,8}", found[1]) else f"['{found[1]}']"


def _converted(node: nodes.Node, level: int) -> Node:
    if level > MAX_LEVELS:
        raise BadExpression(f"It is nested more than {MAX_LEVELS} levels deep.")

    def part(inner: nodes.Node) -> Node:
        return _converted(inner, level + 1)

    match node:
        case nodes.Const(value=value):
            return _constant(value)
        case nodes.Neg(node=nodes.Const(value=int() | float() as value)):
            return _constant(-value)
        case nodes.Name(name=name):
            return tree.Constant(None) if name == "null" else tree.Name(name)
        case nodes.Getattr(node=of, attr=key):
            return tree.Field(part(of), tree.Constant(key))
        case nodes.Getitem(node=of, arg=argument):
            return tree.Field(part(of), part(argument))
        case nodes.List(items=items) | nodes.Tuple(items=items):
            return tree.ListOf(tuple(map(part, items)))
        case nodes.Dict(items=pairs):
            return tree.MapOf(tuple((part(pair.key), part(pair.value)) for pair in pairs))
        case nodes.Compare(expr=first, ops=rest):
            sides = [part(first), *(part(each.expr) for each in rest)]
            tests = [
                tree.Compare(sides[n], _OPERATORS[each.op], sides[n + 1])
                for n, each in enumerate(rest)
            ]
            if len(tests) > 1 and not all(map(_is_simple, sides[1:-1])):
                raise BadExpression("Join the comparisons with `and`.")
            return tests[0] if len(tests) == 1 else tree.And(tuple(tests))
        case nodes.And():
            return tree.And(tuple(map(part, _chained(node))))
        case nodes.Or():
            return tree.Or(tuple(map(part, _chained(node))))
        case nodes.Not(node=of):
            return tree.Not(part(of))
        case nodes.CondExpr(test=test, expr1=then, expr2=otherwise):
            return tree.If(part(test), part(then), part(otherwise or nodes.Const(None)))
        case nodes.Filter(node=nodes.Expr() as of, name="search", args=arguments):
            return tree.Search(part(of), _pattern(arguments))
        case nodes.Filter(node=nodes.Expr() as of, args=arguments):
            return tree.Filter(part(of), _filter(node), tuple(map(part, arguments)))
        case nodes.Call(node=nodes.Name(name="range")):
            raise BadExpression("To take a step N times, write `until: loop.index >= N` and `max`.")
    raise BadExpression(_LACKING.get(type(node), "There is no arithmetic. Use a `run` step."))


def _constant(value: object) -> Node:
    if isinstance(value, float) and not math.isfinite(value):
        raise BadExpression("It holds a number that is too large.")
    return tree.Constant(value)


def _is_simple(node: Node) -> bool:
    """Whether a node contains no comparison.

    The middle of `a < b < c` is duplicated in the tree, so it must not be another such chain.
    """
    inner = tree.walk(tree.Expression("", node))
    return not any(isinstance(each, tree.Compare) for each in inner)


def _chained(node: nodes.BinExpr) -> list[nodes.Expr]:
    operands = [node.right]
    while isinstance(node.left, type(node)):
        node = node.left
        operands.append(node.right)
    return [node.left, *reversed(operands)]


def _pattern(arguments: list[nodes.Expr]) -> str:
    """Return the pattern of `search`. It must be a literal, so no value can act as a pattern."""
    match arguments:
        case [nodes.Const(value=str() as pattern)]:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise BadExpression(f"The pattern of `search` is wrong: {error}.") from None
            return pattern
    raise BadExpression("`search` takes one regular expression, in quotes.")


def _filter(node: nodes.Filter) -> tree.FilterName:
    if node.name not in _FILTERS:
        advice = suggestion(node.name, _FILTERS) or f" The filters are {', '.join(_FILTERS)}."
        raise BadExpression(f"There is no filter '{node.name}'.{advice}")
    name = cast(tree.FilterName, node.name)
    if node.kwargs or node.dyn_args or node.dyn_kwargs:
        raise BadExpression(f"Give the arguments of `{name}` in order, without names.")
    if len(node.args) > (most := FILTERS[name].most_arguments):
        limit = {0: "no argument", 1: "one argument at most"}.get(most, f"{most} arguments at most")
        raise BadExpression(f"`{name}` takes {limit}.")
    return name
