"""One parsed file, which can say on which line something is wrong."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ValidationError
from ruamel.yaml.nodes import Node

from waypost.adapters.outbound.formats import syntax
from waypost.adapters.outbound.formats.shapes import Shape, misspellings
from waypost.adapters.outbound.formats.syntax import Key, plain_key
from waypost.application.ports import Problem

S = TypeVar("S", bound=Shape)
MAX_PROBLEMS = 100


class Broken(Exception):
    """Reading cannot go on. What is wrong has been reported."""


class Document:
    def __init__(
        self, path: Path, content: bytes, data: Any, problems: list[Problem], offset: int = 0
    ) -> None:
        self.path = path
        self.data = data
        self._content = content
        self._problems = problems
        self._offset = offset

    def get(self, key: str) -> Any:
        """A top-level value under any spelling of its key. Readers tell their format by these."""
        return lookup(self.data, key)

    def parse(self, shape: type[S], *where: Key, data: object = None) -> S:
        """Validate the whole file, or `data`, which is the part of it at `where`."""
        try:
            parsed = shape.model_validate(self.data if data is None else data)
        except ValidationError as invalid:
            for error in invalid.errors()[:MAX_PROBLEMS]:
                place = (*where, *error["loc"])
                name = ".".join(map(str, place)) or "The file"
                self.error(f"{name}: {_plainly(error)}.", *place)
            raise Broken from invalid
        for place, message in misspellings(parsed, where):
            self.warn(message, *place)
        return parsed

    def error(self, message: str, *where: Key) -> None:
        """Report something that keeps the definition from being used."""
        self._report("error", message, where)

    def warn(self, message: str, *where: Key) -> None:
        self._report("warning", message, where)

    def line(self, *where: Key) -> int:
        return syntax.line_of(self._tree, where) + self._offset

    @cached_property
    def _tree(self) -> Node | None:
        return syntax.locate(self._content)

    def _report(
        self, severity: Literal["error", "warning"], message: str, where: tuple[Key, ...]
    ) -> None:
        self._problems.append(Problem(severity, str(self.path), self.line(*where), message))


def lookup(data: object, key: str) -> Any:
    pairs = data.items() if isinstance(data, dict) else ()
    return next((value for name, value in pairs if plain_key(name) == plain_key(key)), None)


def _plainly(error: Mapping[str, Any]) -> str:
    kind, message = error["type"], str(error["msg"])
    if kind == "string_type" and isinstance(error["input"], bool):
        return "expected text, so put true or false in quotes"
    if kind == "missing":
        return "this key is required"
    if kind in ("model_type", "dict_type"):
        return "expected keys and values here"
    return message.removeprefix("Value error, ").replace("Input should be", "expected").rstrip(".")
