"""A playbook's data as a translator writes it, with the place that each part came from."""

import re
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any, get_args

from waypost.adapters.outbound.formats.derived import Derived
from waypost.adapters.outbound.formats.document import Broken, Document, Place
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.expressions.writing import condition, source, template
from waypost.adapters.outbound.formats.lookalikes import lines_of
from waypost.adapters.outbound.formats.shapes import Shape, suggestion
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.expressions.tree import Constant, Node

_ORDER = (
    *("id", "needs", "when", "for_each", "as", "parallel", "isolate", "until", "max", "on_failure"),
    *("approval", "timeout", "shell", "env", "with", "returns", "run", "ask", "options", "finish"),
    *("reason", "value", "prompt", "uses", "steps"),
)
"""The order of a step's keys. Long values come last."""
_TRAILING = re.compile(rb"(?<![ \t])[ \t]++(?=[\r\n]|\Z)")


class Marked(dict[str, Any]):
    def __init__(self, place: Place, /, **keys: Any) -> None:
        super().__init__({key: value for key, value in keys.items() if value is not None})
        self.place = place


class Draft:
    def __init__(self, document: Document, sources: Sources) -> None:
        self.sources = sources
        self._reported = len(sources.problems)
        self._size = Expansion(document.path, sources)
        self._steps = 0
        self._warned: set[tuple[Path, str]] = set()
        self.document = self.tidied(document)

    def tidied(self, document: Document) -> Document:
        """Strip trailing spaces, which YAML would keep at the ends of a prompt's lines."""
        content, count = _TRAILING.subn(b"", document.content)
        is_yaml = document.data is not None and document.path.suffix.lower() != ".json"
        return self.sources.document(document.path, content) if count and is_yaml else document

    def text(self, path: Path) -> str:
        return "\n".join(line.rstrip(" \t") for line in lines_of(self.sources.text(path)))

    def folder_with(self, name: str) -> Path:
        """The root of the project that a tool's hidden folder belongs to."""
        path, sources = self.document.path, self.sources
        inside = next((each.parent for each in path.parents if each.name == name), None)
        if inside or not (sources.project and path.is_relative_to(sources.project)):
            return inside or path.parent
        return sources.project

    def step(self, place: Place, name: str, **keys: Any) -> Marked:
        self._steps += 1
        self.sources.count_steps(self._steps, self.document.path)
        return self.change(Marked(place, id=name), **keys)

    def change(self, step: Marked, **keys: Any) -> Marked:
        """Set a step's keys. Values may be expressions, and a key whose value is None is left
        out."""
        for key, value in keys.items():
            if (written := _written(key := key.rstrip("_"), value)) is not None:
                step[key] = written
                self._size.add(0 if key in ("steps", "uses") else len(str(written)))
        for key in filter(step.__contains__, _ORDER):
            step[key] = step.pop(key)
        return step

    def once(self, place: Place, topic: str, message: str, word: str = "") -> None:
        """Warn, unless the file has had a warning on this topic."""
        if (key := (place.document.path, topic)) not in self._warned:
            self._warned.add(key)
            place.warn(message, word)

    def pass_over(
        self, shape: Shape, place: Place, why: Mapping[str, str], idle: Container[str] = ()
    ) -> None:
        """Warn of the keys that a shape lacks, except `idle` ones, which never affected a run."""
        for key in shape.model_extra or ():
            if key not in idle:
                known = [field.alias or name for name, field in type(shape).model_fields.items()]
                reason = f": {why[key]}." if key in why else f".{suggestion(key, known)}"
                self.once(place.at(key), key, f"'{key[:200]}' is not applied{reason}")

    def finished(self, book: Marked, name: str) -> Document:
        if any(each.severity == "error" for each in self.sources.problems[self._reported :]):
            raise Broken

        def origin(where: tuple[Key, ...]) -> Place:
            part: Any = book
            place = book.place
            for key in where:
                try:
                    part = part[key]
                except (LookupError, TypeError):
                    break
                place = part.place if isinstance(part, Marked) else place
            return place._replace(is_translated=True)

        return Derived(self.document.path, name, book, origin)


def playbook(
    place: Place, name: str, description: str, inputs: dict[str, Any], **body: Any
) -> Marked:
    """Build the playbook. It always has `inputs`, so that its braces are read as expressions."""
    about = {"name": name.strip() or None, "description": description.strip() or None}
    return Marked(place, **about, inputs=inputs, **body)


def unique(name: str, taken: set[str]) -> str:
    """Return the name, with a number added if it is taken, and mark the result as taken."""
    number, free = 1, name
    while free in taken:
        number += 1
        free = f"{name}-{number}"
    taken.add(free)
    return free


def _written(key: str, value: Any) -> Any:
    if key in ("env", "with") and value is not None:
        return {name: _written("value", each) for name, each in value.items()} or None
    if key == "approval" and isinstance(value, get_args(Node)):
        when = condition(value)
        return {"when": when} if isinstance(when, str) else "required" if when else None
    if not isinstance(value, get_args(Node)):
        return value
    if key in ("when", "until"):
        written = condition(value)
        return None if written is True and key == "when" else written
    if key in ("prompt", "ask", "reason"):
        return template(value).strip() or None
    if key == "for_each" and not isinstance(value, Constant):
        return source(value)
    return template(value, keeps_type=True)
