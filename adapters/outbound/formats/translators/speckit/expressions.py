"""Spec Kit's expressions, which look like Jinja's and compare as Python does."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from lark import Lark, Token, Tree, UnexpectedInput

from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.expressions.jinja import MAX_LENGTH, BadExpression
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Json, Node

Kind = Literal["text", "number", "boolean", "list", "any"]
Keys = list[str | int]

_GRAMMAR = r"""
?any_of: all_of ("or" all_of)*
?all_of: term ("and" term)*
?term: "not" term -> negation
     | piped (SIGN | IN | NOT_IN) piped -> comparison
     | piped
?piped: atom | piped "|" WORD ["(" any_of ")"] -> filter
?atom: TEXT -> text | NUMBER -> number | WORD -> path
     | "(" any_of ")" | "[" (any_of ","?)* "]" -> list

SIGN: /[=!<>]=|[<>]/
IN: "in"
NOT_IN.2: /not\s+in(?![\w.-])/
NUMBER.2: /-?[0-9]{1,30}(\.[0-9]{1,30})?(?![\w.])/
TEXT: /"[^"]*"|'[^']*'/
WORD: /[^\W\d][\w-]*(\.[\w-]+|\[-?[0-9]{1,9}\])*/
%ignore /\s+/
"""
_BRACES = re.compile(r"""\{\{((?:'[^']*'|"[^"]*"|[^'"}]|\}(?!\}))*+|.*?)\}\}""", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_KINDS: dict[type, Kind] = {
    str: "text",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "list",
}


class Value(NamedTuple):
    node: Node
    kind: Kind = "any"
    """The value's type, unless it is null."""
    test: Node | None = None
    """A shorter expression for whether the value is true."""

    @property
    def holds(self) -> Node:
        return self.test or self.node

    @property
    def condition(self) -> Node:
        """The value as a whole condition, in which the text `false` is also false."""
        if self.kind not in ("text", "any"):
            return self.holds
        word = b.filtered(b.filtered(self.node, "trim"), "lower")
        return b.all_of(self.node, b.compared(word, "!=", "false"))

    @property
    def printed(self) -> Node:
        """The value as Python prints it, as scripts and cases compare with `True` and `False`."""
        if self.kind not in ("boolean", "any") or self.node == b.NULL:
            return self.node
        word = tree.If(self.node, Constant("True"), Constant("False"))
        return tree.If(b.compared(self.node, "in", [True, False]), word, self.node)


def constant(value: Json) -> Value:
    return Value(Constant(value), next((k for t, k in _KINDS.items() if type(value) is t), "any"))


def pieces(text: str) -> Iterator[tuple[str, str | None]]:
    """Each piece as it is written, with its expression if it is one."""
    done = 0
    for found in _BRACES.finditer(text, 0, text.rfind("}}") + 2):
        yield text[done : found.start()], None
        yield found[0], found[1]
        done = found.end()
    yield text[done:], None


def parse(source: str, read: Callable[[Keys], Value]) -> Value:
    """`read` gives the value of a name and its keys. Raises `BadExpression`."""
    if len(source) > MAX_LENGTH:
        raise BadExpression(f"It is longer than {MAX_LENGTH:,} characters.")
    try:
        return _value(_parser().parse(source), read)
    except UnexpectedInput as error:
        at = getattr(getattr(error, "token", None), "type", "") != "$END" and error.pos_in_stream
        rest = source[at or 0 :].strip()[:20]
        raise BadExpression(
            "It ends too soon." if at is False else f"{rest!r} is not expected."
        ) from None


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any_of", parser="lalr", lexer="basic")


def _value(node: Any, read: Callable[[Keys], Value]) -> Value:
    values = [_value(each, read) for each in node.children if isinstance(each, Tree)]
    word = next((str(each) for each in node.children if isinstance(each, Token)), "")
    match node.data:
        case "text":
            return constant(word[1:-1])
        case "number":
            return constant(float(word) if "." in word else int(word))
        case "path" if word.lower() in _WORDS:
            return constant(_WORDS[word.lower()])
        case "path":
            return read([key or int(n) for key, n in re.findall(r"([\w-]+)|\[(.*?)\]", word)])
        case "list":
            return Value(tree.ListOf(tuple(each.node for each in values)), "list")
        case "comparison":
            return _truth(_compared(values[0], " ".join(word.split()), values[1]))
        case "filter":
            return _filtered(word, *values)
        case "negation":
            return Value(tree.Not(values[0].holds), "boolean")
    return _truth((b.any_of if node.data == "any_of" else b.all_of)(*(v.holds for v in values)))


def _truth(test: Node) -> Value:
    is_boolean = isinstance(test, tree.Compare)
    return Value(test if is_boolean else tree.If(test, b.TRUE, b.FALSE), "boolean", test)


def _compared(left: Value, sign: Any, right: Value) -> Node:
    if sign in ("==", "!="):
        return tree.Compare(left.node, sign, right.node)
    if sign in ("in", "not in"):
        return _within(left, right) if sign == "in" else b.negated(_within(left, right))
    numbers = b.ordered(left.node, sign, right.node)
    if not {left.kind, right.kind} <= {"text", "any"}:
        return numbers
    sides = (left.node, right.node)
    is_prose = b.among(None, (b.filtered(side, "float", None) for side in sides))
    texts = b.all_of(*map(b.is_text, sides), is_prose, tree.Compare(left.node, sign, right.node))
    return b.any_of(numbers, texts)


def _within(part: Value, whole: Value) -> Node:
    """Build an `in` test that is false, as in Spec Kit, where waypost's would raise an error."""
    test = tree.Compare(part.node, "in", whole.node)
    if whole.kind in ("number", "boolean"):
        return b.FALSE
    if whole.kind == "list" or (isinstance(part.node, Constant) and part.kind == "text"):
        return test
    may_be_listed = b.is_list(whole.node) if whole.kind == "any" else None
    return b.all_of(b.any_of(b.is_text(part.node), may_be_listed), test)


def _filtered(name: str, of: Value, argument: Value | None = None) -> Value:
    match name, argument:
        case "default", _:
            fallback = argument or constant("")
            kind = of.kind if of.kind == fallback.kind else "any"
            if of.kind == "text":
                return Value(tree.Filter(of.node, "default", (fallback.node, b.TRUE)), kind)
            return Value(
                tree.If(b.compared(of.node, "in", [None, ""]), fallback.node, of.node), kind
            )
        case "contains", Value():
            return _truth(_within(argument, of))
        case "join", Value():
            joined = tree.Filter(of.node, "join", (argument.node,))
            return Value(tree.If(b.is_list(of.node), joined, b.filtered(of.node, "string")), "text")
        case "from_json", None:
            return Value(b.filtered(of.node, "from_json"))
        case "lower", None:
            return Value(b.filtered(of.node, "lower"), "text")
        case "length", None:
            return Value(b.filtered(of.node, "length"), "number")
    raise BadExpression(
        f"Waypost has no filter '{name}' in this form. It has default(X), join(X), contains(X), "
        "from_json, lower and length."
    )
