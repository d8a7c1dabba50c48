"""An expression as it is pinned: a small syntax tree, independent of any file format."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

Json = Any
Schema = dict[str, Any] | bool

FIELDS = {
    "run": ("id", "task", "dir"),
    "loop": ("index",),
}
STEP_FIELDS = ("output", "result", "note", "exit_code")
NAMES = ("inputs", "steps", "vars", "run", "item", "loop")

Operator = Literal["==", "!=", "<", "<=", ">", ">=", "in", "not in"]
FilterName = Literal[
    "default",
    "float",
    "from_json",
    "join",
    "length",
    "lines",
    "lower",
    "string",
    "tojson",
    "trim",
    "type",
]


class Tagged(Struct, frozen=True, omit_defaults=True, tag_field="is"):
    pass


class Constant(Tagged, frozen=True, tag="constant"):
    value: Json


class Name(Tagged, frozen=True, tag="name"):
    name: str


class Field(Tagged, frozen=True, tag="field"):
    """A field of a map or an item of a list. One that is missing is null."""

    of: Node
    key: Node


class ListOf(Tagged, frozen=True, tag="list"):
    items: tuple[Node, ...]


class MapOf(Tagged, frozen=True, tag="map"):
    pairs: tuple[tuple[Node, Node], ...]


class Compare(Tagged, frozen=True, tag="compare"):
    left: Node
    operator: Operator
    right: Node


class And(Tagged, frozen=True, tag="and"):
    """The first operand that is false, or else the last."""

    operands: tuple[Node, ...]


class Or(Tagged, frozen=True, tag="or"):
    """The first operand that is true, or else the last."""

    operands: tuple[Node, ...]


class Not(Tagged, frozen=True, tag="not"):
    of: Node


class If(Tagged, frozen=True, tag="if"):
    condition: Node
    then: Node
    otherwise: Node


class Filter(Tagged, frozen=True, tag="filter"):
    of: Node
    name: FilterName
    arguments: tuple[Node, ...] = ()


class Search(Tagged, frozen=True, tag="search"):
    """Whether a value's text contains a match for a regular expression."""

    of: Node
    pattern: str


class Template(Tagged, frozen=True, tag="template"):
    """Interpolated text. String parts are the author's text, and other parts are inserted
    values."""

    parts: tuple[str | Node, ...]


Node = (
    Constant
    | Name
    | Field
    | ListOf
    | MapOf
    | Compare
    | And
    | Or
    | Not
    | If
    | Filter
    | Search
    | Template
)


class Expression(Struct, frozen=True):
    """A condition, a value or a template. `source` is how its author wrote it."""

    source: str
    tree: Node


def path_to(name: str, *keys: str | int) -> Node:
    """The tree that reads `name.key.key`."""
    node: Node = Name(name)
    for key in keys:
        node = Field(node, Constant(key))
    return node


def path_of(node: Node) -> tuple[str, ...] | None:
    """Return the name and keys that a node reads, or None if it is not a plain path."""
    keys: list[str] = []
    while isinstance(node, Field) and isinstance(node.key, Constant):
        keys.append(str(node.key.value))
        node = node.of
    return (node.name, *reversed(keys)) if isinstance(node, Name) else None


def paths(expression: Expression) -> Iterator[tuple[str, ...]]:
    """Each name that is read, with its keys up to the first that is computed.

    A position in a list is given as its digits.
    """
    return filter(None, map(path_of, walk(expression)))


def walk(expression: Expression) -> Iterator[Node]:
    """Every node in the written order. A path counts as one."""
    waiting = [expression.tree]
    while waiting:
        yield (node := waiting.pop())
        if not path_of(node):
            waiting.extend(reversed(_operands(node)))


def _operands(node: Node) -> tuple[Node, ...]:
    match node:
        case Constant() | Name():
            return ()
        case Field(left, right) | Compare(left, _, right):
            return (left, right)
        case ListOf(operands) | And(operands) | Or(operands):
            return operands
        case MapOf(pairs):
            return tuple(part for pair in pairs for part in pair)
        case Not(of) | Search(of):
            return (of,)
        case If(condition, then, otherwise):
            return (condition, then, otherwise)
        case Filter(of, _, arguments):
            return (of, *arguments)
        case Template(parts):
            return tuple(part for part in parts if not isinstance(part, str))
