"""Printing an expression's tree as source text that parses back to the same value."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from itertools import groupby

from waypost.adapters.outbound.formats.expressions.braces import Braces
from waypost.domain.expressions import tree
from waypost.domain.expressions.evaluate import evaluate
from waypost.domain.expressions.tree import Constant, Expression, Json, Node
from waypost.domain.expressions.values import ExpressionError, as_text

_IF, _OR, _AND, _NOT, _COMPARE, _FILTER, _ATOM = range(7)
_KEY = re.compile(r"[A-Za-z_]\w*(?:-\w+)*", re.ASCII)
_IN_QUOTES = re.compile(r"[\\'\x00-\x1f\x7f-\x9f\u2028\u2029]|\{(?=\{)")
_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n"}


def source(node: Node) -> str:
    return _within(node, _IF)


def condition(node: Node) -> str | bool:
    node = _folded(node)
    return bool(node.value) if isinstance(node, Constant) else source(node)


def template(node: Node, keeps_type: bool = False) -> str:
    """Text in which only the node's own expressions are filled in."""
    if keeps_type and not isinstance(node, tree.Template):
        node = _folded(node)
        if not isinstance(node, Constant) or not isinstance(node.value, str) or not node.value:
            return _braced(node)
    written = node.parts if isinstance(node, tree.Template) else (node,)
    parts = [part if isinstance(part, str) else _folded(part) for part in written]
    parts = [as_text(part.value) if isinstance(part, Constant) else part for part in parts]
    pieces = []
    for _, run in groupby(parts, key=lambda part: isinstance(part, str)):
        same = list(run)
        pieces.append(_escaped("".join(part for part in same if isinstance(part, str))))
        pieces += [_braced(part) for part in same if not isinstance(part, str)]
    return "".join(pieces)


def _braced(node: Node) -> str:
    """Wrap a node in braces. If no name comes first, add `run and`, or they would stay as text."""
    braces = Braces(0, 0, source(node), True)
    if not braces.first_name and not isinstance(node, Constant):
        braces = braces._replace(source=source(tree.And((tree.Name("run"), node))))
    return braces.written


def _escaped(text: str) -> str:
    """Escape literal braces. `${{` is kept, unless it could swallow the next expression's
    braces."""

    def escape(found: re.Match[str]) -> str:
        if found[0].startswith("$") and found.end() < len(text):
            return found[0]
        return found[0].replace("{{", "{{ '{{' }}").replace("$", "{{ '$' }}")

    return re.sub(r"\$\{*|\{+", escape, text)


def _folded(node: Node) -> Node:
    if not isinstance(node, Constant) and not any(tree.paths(whole := Expression("", node))):
        with suppress(ExpressionError):
            return Constant(evaluate(whole, {}))
    return node


def _within(node: Node, least: int) -> str:
    written, binding = _written(_folded(node))
    return written if binding >= least else f"({written})"


def _written(node: Node) -> tuple[str, int]:
    """Return a node's source text and its precedence."""
    match node:
        case Constant(value):
            literal = _literal(value)
            return literal, _FILTER if literal.startswith("-") else _ATOM
        case tree.Name(name):
            return name, _ATOM
        case tree.Field(of, Constant(str() as key)) if _KEY.fullmatch(key):
            return f"{_within(of, _ATOM)}.{key}", _ATOM
        case tree.Field(of, index):
            return f"{_within(of, _ATOM)}[{source(index)}]", _ATOM
        case tree.ListOf(items):
            return f"[{', '.join(map(source, items))}]", _ATOM
        case tree.MapOf(pairs):
            return f"{{{', '.join(f'{source(k)}: {source(v)}' for k, v in pairs)}}}", _ATOM
        case tree.Compare(left, sign, right):
            return f"{_within(left, _FILTER)} {sign} {_within(right, _FILTER)}", _COMPARE
        case tree.And(operands):
            return " and ".join(_within(each, _NOT) for each in operands), _AND
        case tree.Or(operands):
            return " or ".join(_within(each, _AND) for each in operands), _OR
        case tree.Not(of):
            return f"not {_within(of, _FILTER)}", _NOT
        case tree.If(test, then, otherwise):
            rest = "" if otherwise == Constant(None) else f" else {source(otherwise)}"
            return f"{_within(then, _OR)} if {_within(test, _OR)}{rest}", _IF
        case tree.Filter(of, name, arguments):
            given = f"({', '.join(map(source, arguments))})" if arguments else ""
            return f"{_within(of, _FILTER)} | {name}{given}", _FILTER
        case tree.Search(of, pattern):
            return f"{_within(of, _FILTER)} | search({_literal(pattern)})", _FILTER
        case tree.Template(parts):
            items = tuple(Constant(part) if isinstance(part, str) else part for part in parts)
            return _written(tree.Filter(tree.ListOf(items), "join"))


def _literal(value: Json) -> str:
    if isinstance(value, str):
        return (
            "'" + _IN_QUOTES.sub(lambda c: _ESCAPES.get(c[0], f"\\u{ord(c[0]):04x}"), value) + "'"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_literal(str(k))}: {_literal(v)}' for k, v in value.items())}}}"
    if isinstance(value, float) and math.isfinite(value):
        digits = format(Decimal(repr(float(value))), "f")
        return digits if "." in digits else f"{digits}.0"
    if isinstance(value, int) and not isinstance(value, bool):
        return str(int(value))
    return {True: "true", False: "false"}[value] if isinstance(value, bool) else "null"
