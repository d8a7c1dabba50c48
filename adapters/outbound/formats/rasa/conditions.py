"""Rasa's conditions on slots."""

from functools import cache
from typing import Any, cast

from lark import Lark, Token, Tree, UnexpectedInput

from waypost.adapters.outbound.formats.dialogues.conditions import MAX_CHARACTERS
from waypost.adapters.outbound.formats.document import Place
from waypost.domain.dialogue.expressions import Compare, Constant, Expression, Logic, Name
from waypost.domain.dialogue.values import as_number

_GRAMMAR = r"""
?any_of: all_of (_OR all_of)*
?all_of: term (_AND term)*
?term: _NOT term -> negation
     | "(" any_of ")"
     | operand SIGN operand -> comparison
     | "{" operand* "}" SIGN operand -> membership
     | operand
?operand: NUMBER -> number | TEXT -> text | WORD -> word

_OR.2: /or\b/i
_AND.2: /and\b/i
_NOT.2: /not\b/i
SIGN.2: /[=!<>]=|[<>=]|is\s+not\b|is\b|contains\b/i
NUMBER: /-?[0-9]{1,30}(\.[0-9]{1,30})?(?![\w.])/
TEXT: /"[^"]*"|'[^']*'/
WORD: /[^\W\d][\w.-]*/
%ignore /\s+/
"""
_SIGNS = {"=": "==", "is": "==", "is not": "!="}
_WORDS = {"true": True, "false": False, "null": None, "undefined": None, "none": None}
_JOINTS: dict[str, Any] = {"any_of": "or", "all_of": "and", "negation": "not"}
MAX_LEVELS = 40


def condition(written: str | bool, place: Place) -> Expression:
    if isinstance(written, bool):
        return Constant(written)
    if len(written) > MAX_CHARACTERS:
        place.refuse(f"The condition is longer than {MAX_CHARACTERS:,} characters.")
    try:
        return cast(Expression, _built(_parser().parse(written), place, 0))
    except UnexpectedInput:
        place.refuse(
            f"`{written[:100]}` cannot be read. A condition compares slots.NAME with =, !=, <, <=, "
            ">, >=, is, is not or contains, and joins those with not, and, or and brackets."
        )


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any_of", parser="lalr", lexer="basic")


def _built(node: Any, place: Place, level: int) -> Any:
    if level > MAX_LEVELS:
        place.refuse(f"The condition is nested more than {MAX_LEVELS} levels deep.")
    parts = [_built(each, place, level + 1) for each in node.children if isinstance(each, Tree)]
    word = next((str(each) for each in node.children if isinstance(each, Token)), "")
    sign: Any = _SIGNS.get(plain := " ".join(word.lower().split()), plain)
    match node.data:
        case "number":
            return Constant(as_number(word))
        case "text":
            return Constant(word[1:-1])
        case "word" if plain in _WORDS:
            return Constant(_WORDS[plain])
        case "word" if word.startswith("slots.") and word.count(".") == 1:
            return Name(word.removeprefix("slots."))
        case "word":
            place.refuse(f"Waypost cannot read `{word[:100]}`. A condition reads only slots.NAME.")
        case "comparison":
            return Compare(parts[0], sign, parts[1])
        case "membership" if sign == "contains":
            return Logic("or", tuple(Compare(parts[-1], "==", each) for each in parts[:-1]))
        case "membership":
            place.refuse("A set such as {'a' 'b'} goes only with `contains`.")
    return Logic(_JOINTS[node.data], tuple(parts))
