"""Reading conditions and the patterns of a branch."""

import re
from functools import cache
from typing import Any, cast

from lark import Lark, Token, Transformer, UnexpectedInput

from waypost.domain.core.errors import LimitExceeded
from waypost.domain.dialogue.expressions import Compare, Constant, Expression, Logic, Name, Operator
from waypost.domain.dialogue.steps import Case
from waypost.domain.dialogue.values import as_number

MAX_CHARACTERS = 10_000

_GRAMMAR = r"""
?any_of: all_of (_OR all_of)*
?all_of: term (_AND term)*
?term: _NOT term -> negation
     | "(" any_of ")"
     | operand OPERATOR operand -> comparison
     | operand
?operand: NUMBER -> number | TEXT -> text | WORD -> word

_OR.2: /or\b/i
_AND.2: /and\b/i
_NOT.2: /not\b/i
OPERATOR: /[=!<>]=|[<>]/
NUMBER: /-?[0-9]{1,30}(\.[0-9]{1,30})?(?![\w.])/
TEXT: /"[^"]*"|'[^']*'/
WORD: /[^\W\d]\w*/
%ignore /\s+/
"""
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_PATTERN = re.compile(r"\s*([=!<>]=|[<>])(.*)", re.DOTALL)


class BadExpression(Exception):
    """An expression is invalid. The message says what is wrong, and where."""


class _Build(Transformer[Token, Expression]):
    def any_of(self, parts: list[Expression]) -> Logic:
        return Logic("or", tuple(parts))

    def all_of(self, parts: list[Expression]) -> Logic:
        return Logic("and", tuple(parts))

    def negation(self, parts: list[Expression]) -> Logic:
        return Logic("not", tuple(parts))

    def comparison(self, parts: list[Any]) -> Compare:
        return Compare(parts[0], parts[1].value, parts[2])

    def number(self, tokens: list[Token]) -> Constant:
        return Constant(as_number(tokens[0].value))

    def text(self, tokens: list[Token]) -> Constant:
        return Constant(tokens[0].value[1:-1])

    def word(self, tokens: list[Token]) -> Constant | Name:
        word = tokens[0].value
        return Constant(_WORDS[word.lower()]) if word.lower() in _WORDS else Name(word)


def parse_expression(text: str, nesting: int) -> Expression:
    if len(text) > MAX_CHARACTERS:
        raise BadExpression(f"it is longer than {MAX_CHARACTERS:,} characters")
    try:
        expression = cast(Expression, _parser().parse(text))
    except UnexpectedInput as error:
        raise BadExpression(_explain(text, error)) from error
    level = [expression]
    for _ in range(nesting):
        level = [part for each in level if isinstance(each, Logic) for part in each.parts]
    if level:
        raise BadExpression(LimitExceeded("nesting", nesting, "its nesting").message.rstrip("."))
    return expression


def parse_case(pattern: object, target: int) -> Case:
    """A pattern is true or false, an operator and a value, or else a value to equal."""
    if isinstance(pattern, bool) or str(pattern).lower() in ("true", "false"):
        return Case("truth", str(pattern).lower() == "true", target)
    if isinstance(pattern, int | float | None):
        return Case("==", pattern, target)
    found = _PATTERN.fullmatch(str(pattern))
    if not found:
        return Case("==", str(pattern), target)
    test, value = cast(Operator, found[1]), found[2].strip()
    if not value or value[0] in "=<>":
        raise BadExpression(f"'{test}' must be followed by a value")
    if (number := as_number(value)) is not None:
        return Case(test, number, target)
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return Case(test, value[1:-1], target)
    return Case(test, _WORDS.get(value.lower(), value), target)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any_of", parser="lalr", lexer="basic", transformer=_Build())


def _explain(text: str, error: UnexpectedInput) -> str:
    if getattr(getattr(error, "token", None), "type", "") == "$END":
        return "it ends too soon"
    at = error.pos_in_stream or 0
    hint = {"=": "; write == to compare", "'": "; a quote is open", '"': "; a quote is open"}
    lexed = hasattr(error, "token")
    return f"{text[at : at + 20]!r} is not expected at character {at + 1}" + (
        "" if lexed else hint.get(text[at : at + 1], "")
    )
