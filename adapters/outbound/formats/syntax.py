"""YAML 1.2 and JSON as plain data, within limits, with line numbers on request."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.parser import ParserError
from ruamel.yaml.scanner import ScannerError

from waypost.adapters.outbound.formats.nesting import is_deeper
from waypost.domain.core.errors import LimitExceeded
from waypost.domain.core.limits import Limits

Key = str | int
T = TypeVar("T")

_USUAL_CAUSES = {
    r"(?m)^\W*```": "Remove the Markdown code fence (```).",
    r"\xa0": "Replace the no-break space, which looks like a plain one.",
    r"(?m)^\s*(//|/\*)": "JSON has no comments.",
    r",\s*[]}]": "Remove the comma after the last item.",
    r"(?m)^ *\t+[^\t\"]": "Indent with spaces, not tabs.",
}

_UNBUILDABLE = (ValueError, TypeError, LookupError, OverflowError, AssertionError)
"""What the library raises, in place of its own error, for a bad tag, key, escape or version."""


class Malformed(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class _Constructor(SafeConstructor):
    """YAML 1.2 has no dates, so what looks like one stays text."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_Constructor.add_constructor("tag:yaml.org,2002:value", SafeConstructor.construct_yaml_str)


def plain_key(key: object) -> str:
    """A key without its spelling, so that `miniPrompt`, `mini_prompt` and `Mini-Prompt` agree."""
    return str(key).replace("_", "").replace("-", "").lower()


def parse_json(content: bytes, limits: Limits) -> Any:
    try:
        data = json.loads(content)
    except json.JSONDecodeError as error:
        raise Malformed(
            error.lineno, f"Not valid JSON: {error.msg}.{_cause(content, error.lineno)}"
        ) from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Malformed(line, "The file is not UTF-8 text. Save it as UTF-8.") from error
    except ValueError as error:
        raise Malformed(1, f"Not valid JSON: {error}.") from error
    except RecursionError as error:
        raise _too_deep(1, limits) from error
    if is_deeper(data, limits.nesting):
        raise _too_deep(1, limits)
    return data


def parse_yaml(content: bytes, limits: Limits) -> Any:
    """Several documents in one file give a list, which no reader takes for a definition."""

    def load(pure: bool) -> list[Any]:
        _measure(_yaml(pure).parse(content), limits)
        return [document for document in _yaml(pure).load_all(content) if document is not None]

    try:
        documents = _as_yaml_1_2(load)
    except YAMLError as error:
        raise _malformed(error, content) from error
    except _UNBUILDABLE as error:
        raise Malformed(1, f"Not valid YAML: {error}.") from error
    return documents[0] if len(documents) == 1 else documents or None


def locate(content: bytes) -> nodes.Node | None:
    """The file as a tree that knows its lines. JSON is read as the YAML that it also is."""
    try:
        return _as_yaml_1_2(lambda pure: next(iter(_yaml(pure).compose_all(content)), None))
    except (YAMLError, *_UNBUILDABLE):
        return None


def line_of(node: nodes.Node | None, where: Sequence[Key]) -> int:
    """The line of the deepest part of `where` that exists."""
    line = node.start_mark.line if node else 0
    for key in where:
        if isinstance(node, nodes.MappingNode):
            pairs = [(k, v) for k, v in node.value if plain_key(k.value) == plain_key(key)]
            if pairs:
                line, node = pairs[0][0].start_mark.line, pairs[0][1]
        elif (
            isinstance(node, nodes.SequenceNode) and isinstance(key, int) and key < len(node.value)
        ):
            node = node.value[key]
            line = node.start_mark.line
    return int(line) + 1


def _as_yaml_1_2(read: Callable[[bool], T]) -> T:
    """Read with the C parser, then if need be with the pure one, which `read` is told to use.

    The first is six times as fast, but refuses a `?` or `:` in `{ask: Done?, at: 9:30}`.
    """
    try:
        return read(False)
    except (ScannerError, ParserError):
        return read(True)


def _yaml(pure: bool) -> YAML:
    yaml = YAML(typ="safe", pure=pure)
    yaml.Constructor = _Constructor
    return yaml


def _measure(stream: Iterator[events.Event], limits: Limits) -> None:
    """Refuse a file that is too deep or too large once each alias is counted as what it names."""
    anchors: dict[str, tuple[int, int]] = {}
    stack: list[list[Any]] = [[None, 0, 0]]  # an open collection's anchor, start and inner depth
    size = 0
    for event in stream:
        depth = 0
        if isinstance(event, events.CollectionStartEvent):
            stack.append([event.anchor, size, 0])
            size += 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start, inner = stack.pop()
            anchors[anchor] = (size - start, depth := inner + 1)
        elif isinstance(event, events.ScalarEvent):
            anchors[event.anchor] = (len(event.value) + 1, 0)
            size += len(event.value) + 1
        elif isinstance(event, events.AliasEvent):
            inside_itself = any(event.anchor == frame[0] for frame in stack)
            added, depth = (
                (0, limits.nesting) if inside_itself else anchors.get(event.anchor, (0, 0))
            )
            size += added
        stack[-1][2] = max(stack[-1][2], depth)
        if len(stack) - 1 + stack[-1][2] > limits.nesting:
            raise _too_deep(event.start_mark.line + 1, limits)
        if size > limits.definition_bytes:
            what = "The file, with its aliases expanded,"
            refusal = LimitExceeded("definition_bytes", limits.definition_bytes, what)
            raise Malformed(event.start_mark.line + 1, refusal.message)


def _too_deep(line: int, limits: Limits) -> Malformed:
    return Malformed(line, LimitExceeded("nesting", limits.nesting, "The file's nesting").message)


def _malformed(error: YAMLError, content: bytes) -> Malformed:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        line = content.count(b"\n", 0, getattr(error, "position", 0)) + 1
        reason = getattr(error, "reason", error)
        return Malformed(line, f"The file is not UTF-8 text ({reason}). Save it as UTF-8.")
    problem = " ".join(str(getattr(error, key) or "") for key in ("problem", "context")).strip()
    return Malformed(
        mark.line + 1, f"Not valid YAML: {problem[:300]}.{_cause(content, mark.line + 1)}"
    )


def _cause(content: bytes, line: int) -> str:
    """A parser says what it expected. This says what people usually did, on or near the line."""
    near = b"\n".join(content.split(b"\n", line)[max(line - 2, 0) : line])[:2_000].decode(
        errors="replace"
    )
    return next(
        (f" {advice}" for sign, advice in _USUAL_CAUSES.items() if re.search(sign, near)), ""
    )
