"""One parsed file, which can say on which line something is wrong."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

from pydantic import ValidationError

from waypost.adapters.outbound.formats import syntax
from waypost.adapters.outbound.formats.lookalikes import SPACES, advice, lines_of
from waypost.adapters.outbound.formats.shapes import Shape, unknown_keys
from waypost.adapters.outbound.formats.syntax import Key, plain_key
from waypost.application.ports import Problem
from waypost.domain.core.limits import Limits

S = TypeVar("S", bound=Shape)
Severity = Literal["error", "warning"]
MAX_PROBLEMS = 100
MAX_REPORTED = 1_000
"""The most problems of each severity that are reported for one file."""

_ODD_KEY = re.compile(f"^[{SPACES}]|[{SPACES}]$")
_ODD_SEPARATOR = re.compile(rf"(?:[\w-]*:|-)([{SPACES}])")


class Broken(Exception):
    """Reading cannot continue. The problem has already been reported."""


class Place(NamedTuple):
    document: "Document"
    where: tuple[Key, ...] = ()
    """A path of keys or, in a file of prose, a line number."""
    is_translated: bool = False
    """Whether the text at this place is in another tool's format."""

    def at(self, *keys: Key) -> "Place":
        return self._replace(where=(*self.where, *keys))

    def parse(self, shape: type[S], data: object) -> S:
        """Validate another tool's data. Unknown keys are left for its translator to report."""
        return self.document.validate(shape, data, *self.where)

    def error(self, message: str, word: str = "") -> None:
        self.document.report("error", message, self.where, word)

    def warn(self, message: str, word: str = "") -> None:
        self.document.report("warning", message, self.where, word)

    def refuse(self, message: str, word: str = "") -> NoReturn:
        self.error(message, word)
        raise Broken


class Document:
    def __init__(
        self,
        path: Path,
        content: bytes,
        data: Any,
        problems: list[Problem],
        limits: Limits,
        offset: int = 0,
    ) -> None:
        self.path = path
        self.name = path.stem
        """What a playbook that is read from it is called."""
        self.data = data
        self.content = content
        self._problems = problems
        self._limits = limits
        self._offset = offset
        self._reported = Counter[str]()

    def get(self, key: str) -> Any:
        """A top-level value under any spelling of its key. Readers use it to detect formats."""
        return lookup(self.data, key)

    def parse(self, shape: type[S], *where: Key, data: object = None) -> S:
        """Validate the whole file, or `data`, which is the part of it at `where`."""
        parsed = self.validate(shape, self.data if data is None else data, *where)
        for place, message in islice(unknown_keys(parsed, where), MAX_REPORTED + 1):
            self.report("error" if shape.is_strict else "warning", message, place)
        return parsed

    def validate(self, shape: type[S], data: object, *where: Key) -> S:
        try:
            return shape.model_validate(data)
        except ValidationError as invalid:
            for error in invalid.errors(include_url=False, include_context=False)[:MAX_PROBLEMS]:
                place = (*where, *error["loc"])
                name = ".".join(map(str, place)) or "The file"
                self.error(f"{name}: {_plainly(error)}.{_odd_space(error['input'])}", *place)
            raise Broken from invalid

    def error(self, message: str, *where: Key) -> None:
        """Report something that keeps the definition from being used."""
        self.report("error", message, where)

    def warn(self, message: str, *where: Key) -> None:
        self.report("warning", message, where)

    def warn_of_odd_keys(self, data: object, *where: Key) -> None:
        """Warn of keys with a no-break space, which YAML reads as part of the key and not as
        indent."""
        if isinstance(data, dict | list):
            for key, value in data.items() if isinstance(data, dict) else enumerate(data):
                if isinstance(key, str) and (odd := _ODD_KEY.search(key)):
                    self.warn(f"'{key[:200]}' was read as one key. {advice(odd[0])}", *where, key)
                self.warn_of_odd_keys(value, *where, key)

    def origin(self, *where: Key) -> Place:
        """Where a part of the data was written, which for a derived document is elsewhere."""
        return Place(self, where)

    def line(self, *where: Key) -> int:
        return self._lines.of(where) + self._offset

    @cached_property
    def _lines(self) -> syntax.Lines:
        return syntax.Lines(self.content, self._limits)

    @cached_property
    def _text(self) -> list[str]:
        return lines_of(self.content.decode(errors="replace"))

    def report(
        self, severity: Severity, message: str, where: tuple[Key, ...], word: str = ""
    ) -> None:
        """Report a problem. `word` is text within the value, and picks the line if it has
        several."""
        self._reported[severity] += 1
        if self._reported[severity] > MAX_REPORTED + 1:
            return
        if self._reported[severity] > MAX_REPORTED:
            message = f"Only the first {MAX_REPORTED:,} {severity}s of this file are shown."
        numbered = where[0] if where and isinstance(where[0], int) else 1
        line = self._lines.of(where) if self.data is not None else numbered
        if word:
            last = self._lines.end_of(where) if self.data is not None else len(self._text)
            near = enumerate(self._text[line - 1 : last], line)
            line = next((number for number, text in near if word in text), line)
        self._problems.append(Problem(severity, str(self.path), line + self._offset, message))


def lookup(data: object, key: str) -> Any:
    pairs = data.items() if isinstance(data, dict) else ()
    return next((value for name, value in pairs if plain_key(name) == plain_key(key)), None)


def _plainly(error: Mapping[str, Any]) -> str:
    kind, message = error["type"], str(error["msg"])
    if kind == "string_type" and isinstance(error["input"], bool):
        return "expected text, so put true or false in quotes"
    if kind == "missing":
        return "this key is required"
    if kind == "extra_forbidden":
        return "waypost does not know this key, and cannot leave it out"
    if kind == "too_short":
        return "expected at least one entry"
    if kind in ("model_type", "dict_type"):
        return "expected keys and values here"
    return message.removeprefix("Value error, ").replace("Input should be", "expected").rstrip(".")


def _odd_space(value: object) -> str:
    """Return advice if a no-break space after a colon or dash made a map or list parse as text."""
    found = isinstance(value, str) and _ODD_SEPARATOR.match(value)
    return f" {advice(found[1])}" if found else ""
