"""JSON and JSON Lines as a series of values that know their lines."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from waypost.adapters.history.source import Source

_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode


class Value(NamedTuple):
    line: int
    data: Any


def json_values(source: Source, text: str) -> Iterator[Value]:
    """Each value in the file, or each item if the file is one array."""
    spans = _spans(source, text, _skip(text, 0), len(text))
    if len(spans) == 1 and isinstance(spans[0][1], list):
        start = _skip(text, spans.pop()[0] + 1)
        spans = _spans(source, text, start, text.rindex("]"), inside_array=True)
    line, counted = 1, 0
    for start, data in spans:
        line, counted = line + text.count("\n", counted, start), start
        yield Value(line, data)


def _spans(
    source: Source, text: str, at: int, end: int, inside_array: bool = False
) -> list[tuple[int, Any]]:
    spans = []
    while at < end:
        try:
            data, after = _decode(text, at)
        except json.JSONDecodeError as error:
            source.fail(error.lineno, f"Not valid JSON: {error.msg}.")
        except (ValueError, RecursionError) as error:
            source.fail(text.count("\n", 0, at) + 1, f"The JSON cannot be read: {error}.")
        spans.append((at, data))
        at = _skip(text, _skip(text, after) + inside_array)
    return spans


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
