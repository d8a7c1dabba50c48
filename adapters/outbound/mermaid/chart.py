"""Mermaid's syntax. A user's text appears only in labels, where it is escaped."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import count

from waypost.application.wording import harmless, one_line

MAX_LINE = 80

_MEANINGFUL = re.compile(
    r"[^\w ,.'?/=()!-]|^[-=]|(?<![^\W_])_|_(?![^\W_])"
    r"|(?<=direction) |(?<=\d)[.)](?= |$)|(?<=www)\.",
    re.IGNORECASE,
)
"""The characters that Mermaid, or its Markdown and HTML labels, might interpret."""


class Form(Enum):
    BOX = "[{}]"
    FRAMED = "[[{}]]"
    SLANTED = "[/{}/]"
    ROUNDED = "({})"
    HEXAGON = "{{{{{}}}}}"
    PILL = "([{}])"


class Chart:
    def __init__(self) -> None:
        self._boxes: list[str] = []
        self._arrows: dict[str, None] = {}
        self._ids = (f"n{number}" for number in count())
        self._depth = 1

    def box(self, *lines: str, form: Form = Form.BOX) -> str:
        """Add a box and return its id."""
        name = next(self._ids)
        self._write(name + form.value.format(_label(*lines)))
        return name

    @contextmanager
    def frame(self, title: str) -> Iterator[str]:
        self._write(f"subgraph {(name := next(self._ids))}[{_label(title)}]")
        self._depth += 1
        self._write("direction TB")
        yield name
        self._depth -= 1
        self._write("end")

    def arrow(self, source: str, target: str, *lines: str, dotted: bool = False) -> None:
        label = f"|{_label(*lines)}|" if lines else ""
        self._arrows[f"  {source} {'-.->' if dotted else '-->'}{label} {target}"] = None

    def __str__(self) -> str:
        return "\n".join(["flowchart TB", *self._boxes, *self._arrows])

    def _write(self, line: str) -> None:
        self._boxes.append("  " * self._depth + line)


def _label(*lines: str) -> str:
    texts = (harmless(one_line(line, MAX_LINE)) for line in lines)
    escaped = (_MEANINGFUL.sub(lambda found: f"#{ord(found[0])};", text) for text in texts)
    return f'"{"<br>".join(escaped) or " "}"'
