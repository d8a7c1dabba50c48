"""Finding `{{ }}` in text, where it may also be another tool's syntax or a piece of code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from waypost.adapters.outbound.formats.expressions.jinja import STRING

_OPENING = re.compile(r"(?<![${])\{*?(\{\{)(?!\{)")
_INSIDE = re.compile(rf"{STRING}|\{{\{{|[{{}}]", re.DOTALL)
_FIRST_NAME = re.compile(
    rf"(?:[\s(\[{{}}\]),:<>=!]|{STRING}|-?\d[\d.]*+|(?:not|if|else|and|or|in|true|false|null|none)\b)*+"
    r"([^\W\d][\w-]*)",
    re.DOTALL,
)
_MAX_PEEK = 200


class Braces(NamedTuple):
    start: int
    end: int
    source: str
    is_closed: bool

    @property
    def first_name(self) -> str:
        """The first word that is no literal or operator."""
        found = _FIRST_NAME.match(self.source)
        return found[1] if found else ""

    @property
    def written(self) -> str:
        return f"{{{{ {self.source} }}}}" if self.is_closed else f"{{{{ {self.source}"


def braces_in(text: str) -> Iterator[Braces]:
    """Yield each `{{ … }}` in the text, except those written `${{`."""
    position = 0
    while found := _OPENING.search(text, position):
        start, position = found.span(1)
        if (end := _closing(text, position)) is None:
            rest = text[position : position + _MAX_PEEK].strip().partition("\n")[0]
            yield Braces(start, position, rest, False)
        else:
            yield Braces(start, end + 2, text[position:end].strip(), True)
            position = end + 2


def _closing(text: str, position: int) -> int | None:
    depth = 0
    for found in _INSIDE.finditer(text, position):
        if found[0] == "}" and not depth:
            return found.start() if text.startswith("}}", found.start()) else None
        if found[0] == "{{":
            return None
        depth += {"{": 1, "}": -1}.get(found[0], 0)
    return None
