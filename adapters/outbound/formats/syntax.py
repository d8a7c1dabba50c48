"""YAML 1.2 and JSON as plain data, within limits, with line numbers on request."""

import json
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, TypeVar

from ruamel.yaml import nodes
from ruamel.yaml.error import YAMLError
from ruamel.yaml.parser import ParserError
from ruamel.yaml.scanner import ScannerError

from waypost.adapters.outbound.formats.loader import loader, measure
from waypost.adapters.outbound.formats.lookalikes import lines_of
from waypost.adapters.outbound.formats.malformed import (
    Malformed,
    bad_yaml,
    explained,
    not_utf_8,
    past_limit,
)
from waypost.adapters.outbound.formats.nesting import count_values, is_deeper
from waypost.adapters.outbound.formats.numbers import as_typed
from waypost.domain.core.limits import Limits

Key = str | int
T = TypeVar("T")

SLOW_PARSER_SHARE = 10
"""The pure parser takes this many times as long, so it gets that fraction of the size limits."""

_REFUSALS = (ScannerError, ParserError)
_UNBUILDABLE = (ValueError, TypeError, LookupError, OverflowError, AssertionError)
"""What the YAML library raises, instead of its own error, for a bad tag, key, escape or version."""


def plain_key(key: object) -> str:
    """Normalise a key, so that `miniPrompt`, `mini_prompt` and `Mini-Prompt` are equal."""
    return str(key).replace("_", "").replace("-", "").lower()


def parse_json(content: bytes, limits: Limits) -> Any:
    fractions = count(1)

    def fraction(text: str) -> float:
        if next(fractions) > limits.definition_values:
            raise past_limit("definition_values", limits)
        return as_typed(float(text), text)

    try:
        data = json.loads(content, parse_float=fraction)
    except json.JSONDecodeError as error:
        message = f"Not valid JSON: {error.msg}."
        line = len(lines_of(error.doc[: error.pos]))
        raise explained(message, content, line, line) from error
    except UnicodeDecodeError as error:
        raise not_utf_8(content, error.start) from error
    except ValueError as error:
        raise Malformed(1, f"Not valid JSON: {error}.") from error
    except RecursionError as error:
        raise past_limit("nesting", limits) from error
    if is_deeper(data, limits.nesting):
        raise past_limit("nesting", limits)
    if count_values(data) > limits.definition_values:
        raise past_limit("definition_values", limits)
    return data


def parse_yaml(content: bytes, limits: Limits) -> Any:
    """Parse YAML. A file with several documents gives a list, which no reader accepts."""

    def load(pure: bool) -> list[Any]:
        measure(loader(pure).parse(content), limits)
        return [document for document in loader(pure).load_all(content) if document is not None]

    try:
        documents = _as_yaml_1_2(load, content, limits)
    except YAMLError as error:
        too_large = isinstance(error, _REFUSALS) and not _is_small(content, limits)
        advice = " In a file this large, quote text that has ? or : inside {…}." * too_large
        raise bad_yaml(error, content, advice) from error
    except _UNBUILDABLE as error:
        raise Malformed(1, f"Not valid YAML: {error}.") from error
    return documents[0] if len(documents) == 1 else documents or None


def _locate(content: bytes, limits: Limits) -> nodes.Node | None:
    """Parse a file into nodes with line numbers. JSON is parsed as YAML, of which it is a
    subset."""
    try:
        return _as_yaml_1_2(
            lambda pure: next(iter(loader(pure).compose_all(content)), None), content, limits
        )
    except (YAMLError, *_UNBUILDABLE):
        return None


class Lines:
    """The line of any part of a file."""

    def __init__(self, content: bytes, limits: Limits) -> None:
        self._root = _locate(content, limits)
        self._keys: dict[int, dict[str, tuple[nodes.Node, nodes.Node]]] = {}

    def of(self, where: Sequence[Key]) -> int:
        """The line of the deepest part of `where` that exists."""
        start, _ = self._find(where)
        return int(start.start_mark.line) + 1 if start else 1

    def end_of(self, where: Sequence[Key]) -> int:
        _, node = self._find(where)
        return int(node.end_mark.line) + 1 if node else 1

    def _find(self, where: Sequence[Key]) -> tuple[nodes.Node | None, nodes.Node | None]:
        start = node = self._root
        for key in where:
            if isinstance(node, nodes.MappingNode):
                start, node = self._pairs(node).get(plain_key(key), (start, node))
            elif (
                isinstance(node, nodes.SequenceNode)
                and isinstance(key, int)
                and key < len(node.value)
            ):
                start = node = node.value[key]
        return start, node

    def _pairs(self, node: nodes.MappingNode) -> dict[str, tuple[nodes.Node, nodes.Node]]:
        if id(node) not in self._keys:
            self._keys[id(node)] = {plain_key(k.value): (k, v) for k, v in reversed(node.value)}
        return self._keys[id(node)]


def _as_yaml_1_2(read: Callable[[bool], T], content: bytes, limits: Limits) -> T:
    """Call `read` with the C parser, and fall back to the pure one if that fails.

    The C parser is much faster, but refuses a `?` or `:` in `{ask: Done?, at: 9:30}`.
    """
    try:
        return read(False)
    except _REFUSALS:
        if not _is_small(content, limits):
            raise
        return read(True)


def _is_small(content: bytes, limits: Limits) -> bool:
    """Whether a file is small enough for the slow parser. Punctuation estimates its values."""
    values = sum(map(content.count, (b",", b":", b"\n", b"[", b"{", b"- ")))
    return (
        len(content) * SLOW_PARSER_SHARE <= limits.definition_bytes
        and values * SLOW_PARSER_SHARE <= limits.definition_values
    )
