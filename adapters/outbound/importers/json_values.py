"""JSON and JSON Lines as a series of values that know their lines. No file is held whole."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, NoReturn

from waypost.adapters.outbound.importers.long_lists import LongList, Shelf
from waypost.adapters.outbound.importers.source import PIECE, Source, Value, whole_lines

_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode
_LONG = frozenset(
    [
        *("messages", "traj", "trajectory", "conversation", "history", "input", "contents"),
        *("resourceSpans", "scopeSpans", "batches", "instrumentationLibrarySpans", "spans"),
        *("data", "observations", "runs"),
    ]
)
"""The keys under which a format may have a list too long for memory."""


class Broken(NamedTuple):
    """Stands in for the data of a line that is not valid JSON."""

    fault: str


def json_values(source: Source, head: list[str], rest: Iterable[str]) -> Iterator[Value]:
    """Each value in the file, or each item if it is one array."""
    if not _has_a_value_a_line(head):
        yield from _Document(source, chain(head, rest)).values()
        return
    for number, line in enumerate(whole_lines(chain(head, rest)), 1):
        text, at = line.rstrip().lstrip("\ufeff"), 0  # files that were joined each bring a BOM
        while (at := _skip(text, at)) < len(text):
            try:
                data, at = _decode(text, at)
            except (ValueError, RecursionError) as error:
                yield Value(number, Broken(_fault(error, text[at:])))
                after_nul = text.rfind("\0", at) + 1  # the next record may follow the hole
                at = after_nul or len(text)
            else:
                yield Value(number, data)


def _has_a_value_a_line(head: list[str]) -> bool:
    filled = [line for line in head if not line.isspace()]
    if len(filled) < 2:
        return False
    first = filled[0].lstrip()
    follows_a_broken_line = filled[1].startswith('{"') and not first.startswith("[")
    ends_whole = follows_a_broken_line and filled[1].rstrip().endswith("}")
    return _is_value(first) or (ends_whole and first[-2:-1] not in "[:" and _is_value(filled[1]))


def _is_value(text: str) -> bool:
    try:
        return bool(_decode(text))
    except (ValueError, RecursionError):
        return False


def _fault(error: Exception, text: str = "") -> str:
    if "\0" in text:
        return "Not valid JSON: the line has NUL bytes, as a crash leaves them."
    if isinstance(error, json.JSONDecodeError):
        return f"Not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno:,}."
    return f"The JSON cannot be read: {error}."


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


class _Document:
    """A sliding window over the text. A value that is too long for it is parsed piece by piece."""

    def __init__(self, source: Source, pieces: Iterator[str]) -> None:
        self._source, self._pieces, self._shelf = source, pieces, Shelf()
        self._text, self._at, self._ended = "", 0, False
        self._line, self._counted, self._column = 1, 0, 0

    def values(self) -> Iterator[Value]:
        try:
            if self._next() == "[":
                yield from self._items()
            while self._next():
                yield Value(self._line_here(), self._value())
        except RecursionError as error:
            self._source.fail(self._line_here(), _fault(error))

    def _value(self, may_be_long: bool = True) -> Any:
        opening, reach = self._next(), PIECE
        while True:
            self._fill(reach)
            try:
                data, self._at = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                if self._ended or not is_cut:
                    self._fail(error)
            except ValueError as error:
                self._source.fail(self._line_here(), _fault(error))
            else:
                return data
            if opening == "{":
                return dict(self._member() for _ in self._elements("}"))
            if opening == "[" and may_be_long:
                return LongList(self._shelf, (item.data for item in self._items()))
            reach *= 4

    def _items(self) -> Iterator[Value]:
        return (Value(self._line_here(), self._value()) for _ in self._elements("]"))

    def _member(self) -> tuple[str, Any]:
        if self._next() != '"':
            self._expected("a property name in double quotes")
        key = self._value()
        if self._next() != ":":
            self._expected("':' delimiter")
        self._at += 1
        return key, self._value(key in _LONG)

    def _elements(self, closing: str) -> Iterator[None]:
        """Stop at the start of each element of the array or object that opens here."""
        self._at += 1
        more = self._next() != closing
        while more:
            yield None
            if more := self._next() == ",":
                self._at += 1
                self._next()
        if self._next() != closing:
            self._expected("',' delimiter")
        self._at += 1

    def _next(self) -> str:
        """Advance to the next character that is not a space, and return it. Empty at the end."""
        while (at := _skip(self._text, self._at)) == len(self._text) and not self._ended:
            self._at = at
            self._fill(PIECE)
        self._at = at
        return self._text[at : at + 1]

    def _fill(self, reach: int) -> None:
        if self._ended or (size := len(self._text) - self._at) >= reach:
            return
        self._line_here()
        newline = self._text.rfind("\n", 0, self._at)
        self._column = self._at - newline - 1 + (self._column if newline < 0 else 0)
        parts = [self._text[self._at :]]
        while size < 2 * reach and not self._ended:
            parts.append(next(self._pieces, ""))
            size, self._ended = size + len(parts[-1]), not parts[-1]
        self._text, self._at, self._counted = "".join(parts), 0, 0

    def _line_here(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _expected(self, what: str) -> NoReturn:
        self._fail(json.JSONDecodeError(f"Expecting {what}", self._text, self._at))

    def _fail(self, error: json.JSONDecodeError) -> NoReturn:
        self._at = error.pos
        error.colno += self._column if error.lineno == 1 else 0
        self._source.fail(self._line_here(), _fault(error, self._text[error.pos : error.pos + 1]))
