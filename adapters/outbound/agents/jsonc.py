"""Editing JSON with comments and trailing commas, one value at a time.

Each change is spliced into the text, so everything around it stays as the user wrote it.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput

_GRAMMAR = r"""
start: value?
?value: object | array | scalar
object: OPEN (member ("," member)* ","?)? CLOSE
array: LEFT (value ("," value)* ","?)? RIGHT
member: STRING ":" value
scalar: STRING | WORD
OPEN: "{"
CLOSE: "}"
LEFT: "["
RIGHT: "]"
STRING: /"(?:[^"\\\n]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"/
WORD: /true|false|null|-?(?:0|[1-9][0-9]{0,300})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""


class Node(NamedTuple):
    value: Any
    start: int
    end: int
    members: Sequence[tuple[str | int, "Node"]] = ()
    """An object's values by key, or an array's by position."""

    label: int | None = None
    """Where its key starts, in an object."""


def loads(text: str) -> Any:
    """Parse JSONC. Text with no value is an empty object. Raises `json.JSONDecodeError`."""
    root = _parse(text)
    return root.value if root else {}


def put(text: str, keys: Sequence[str | int], value: object) -> str:
    """Set the value at a path of keys. Existing values along the path must be objects or arrays.

    Parts of the value that are already there keep their formatting.
    """
    node = _parse(text)
    if node is None:
        return put(f"{text.rstrip()}\n{{}}\n".lstrip(), keys, value)
    unit = _indentation(text, node)
    rest = list(keys)
    while rest and rest[0] in (members := dict(node.members)):
        node = members[rest.pop(0)]
    if not rest and (changes := _changes(node.value, value)) is not None:
        for key, part in changes:
            text = put(text, [*keys, key], part)
        return text
    for key in reversed(rest[1:]):
        value = {key: value}
    margin = "\n" + unit * (len(keys) - len(rest))
    written = json.dumps(value, indent=unit, ensure_ascii=False)
    if not rest:
        return text[: node.start] + written.replace("\n", margin) + text[node.end :]
    label = "" if isinstance(node.value, list) else f"{json.dumps(rest[0])}: "
    member = f"\n{label}{written}".replace("\n", margin + unit)
    last = node.members[-1][1].end if node.members else node.start + 1
    after = text[last : node.end - 1].rstrip()
    lacks_comma = node.members and not any(token == "," for token in _parser().lex(after))
    comma = "," if lacks_comma else ""
    return text[:last] + comma + after + member + margin + text[node.end - 1 :]


def remove(text: str, keys: Sequence[str | int]) -> str:
    """Take a member out, with one comma and the space before it. Comments around it stay."""
    parent = _parse(text)
    assert parent
    for key in keys[:-1]:
        parent = dict(parent.members)[key]
    node, nodes = dict(parent.members)[keys[-1]], [node for _, node in parent.members]
    start, place = len(text[: node.label or node.start].rstrip()), nodes.index(node)
    before, after = text[:start], text[node.end :]
    if (following := next(iter(_parser().lex(after)))) == ",":
        after = after[: following.start_pos] + after[following.end_pos :]
    elif place:
        comma = nodes[place - 1].end
        comma += next(iter(_parser().lex(before[comma:]))).start_pos or 0
        before = before[:comma] + before[comma + 1 :]
    may_end_in_a_comment = "//" in before.rpartition("\n")[2]
    return before + "\n" * (may_end_in_a_comment and after[:1] != "\n") + after


def _changes(old: object, new: object) -> list[tuple[Any, Any]] | None:
    """List the members to set to turn `old` into `new`. None if some would have to be removed."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    elif not (isinstance(old, dict) and isinstance(new, dict)):
        return None
    if not old.keys() <= new.keys():
        return None
    return [(key, part) for key, part in new.items() if key not in old or old[key] != part]


def _indentation(text: str, root: Node) -> str:
    """Return one unit of indentation, taken from the first top-level member."""
    line = text[: root.members[0][1].start].rpartition("\n")[2] if root.members else ""
    return line[: len(line) - len(line.lstrip(" \t"))] or "  "


def _parse(text: str) -> Node | None:
    try:
        root: Any = _parser().parse(text)
    except UnexpectedInput as error:
        raise json.JSONDecodeError("Invalid JSON", text, error.pos_in_stream or 0) from error
    return root[0] if root else None


class _Nodes(Transformer[Token, Any]):
    def start(self, values: list[Node]) -> list[Node]:
        return values

    def scalar(self, parts: list[Any]) -> Node:
        return Node(json.loads(parts[0], strict=False), parts[0].start_pos, parts[0].end_pos)

    def member(self, parts: list[Any]) -> tuple[str, Node]:
        return json.loads(parts[0], strict=False), parts[1]._replace(label=parts[0].start_pos)

    def array(self, parts: list[Any]) -> Node:
        value = [node.value for node in parts[1:-1]]
        return Node(value, parts[0].start_pos, parts[-1].end_pos, list(enumerate(parts[1:-1])))

    def object(self, parts: list[Any]) -> Node:
        value = {key: node.value for key, node in parts[1:-1]}
        return Node(value, parts[0].start_pos, parts[-1].end_pos, parts[1:-1])


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Nodes())
