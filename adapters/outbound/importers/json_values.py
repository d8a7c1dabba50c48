"""JSON and JSON Lines as a series of values that know their lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from waypost.adapters.outbound.importers.source import Source

_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode


class Value(NamedTuple):
    line: int
    data: Any


def json_values(source: Source, head: list[str], rest: Iterable[str]) -> Iterator[Value]:
    """Each value in the file, or each item if it is one array. JSON Lines are never held whole."""
    if _has_a_value_a_line(head):
        for number, line in enumerate(chain(head, rest), 1):
            yield from (Value(number, data) for _, data in _spans(source, line.rstrip(), number))
        return
    text = "".join(chain(head, rest))
    spans = _spans(source, text)
    if len(spans) == 1 and isinstance(spans[0][1], list):
        spans = _spans(source, text, array_at=spans.pop()[0])
    number, counted = 1, 0
    for start, data in spans:
        number, counted = number + text.count("\n", counted, start), start
        yield Value(number, data)


def _has_a_value_a_line(head: list[str]) -> bool:
    filled = [line for line in head if not line.isspace()]
    try:
        return len(filled) > 1 and bool(_decode(filled[0].lstrip()))
    except (ValueError, RecursionError):
        return False


def _spans(
    source: Source, text: str, line: int = 1, array_at: int | None = None
) -> list[tuple[int, Any]]:
    """The values in a text that starts on `line`, or the items of its array, and their offsets."""
    at, end = (0, len(text)) if array_at is None else (array_at + 1, text.rindex("]"))
    spans = []
    while (at := _skip(text, at)) < end:
        try:
            data, after = _decode(text, at)
        except json.JSONDecodeError as error:
            fault = f"{error.msg.removesuffix(' at')} at column {error.colno:,}"
            source.fail(line + error.lineno - 1, f"Not valid JSON: {fault}.")
        except (ValueError, RecursionError) as error:
            source.fail(line + text.count("\n", 0, at), f"The JSON cannot be read: {error}.")
        spans.append((at, data))
        at = _skip(text, after) + (array_at is not None)
    return spans


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
