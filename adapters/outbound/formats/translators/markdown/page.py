"""A Markdown file's headings and lists, as CommonMark has them. Lines are counted from 0."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from markdown_it import MarkdownIt

from waypost.adapters.outbound.formats.document import Place, lookup
from waypost.adapters.outbound.formats.lookalikes import SPACES
from waypost.adapters.outbound.formats.malformed import Malformed
from waypost.adapters.outbound.formats.syntax import parse_yaml
from waypost.adapters.outbound.formats.translation import front_matter
from waypost.adapters.outbound.formats.translation.draft import Draft

_STRUCTURE = re.compile(
    rf"^[ \t{SPACES}]*+(?:#+|[-*+]|[0-9]+[.)])[ \t{SPACES}].{{0,24}}", re.MULTILINE
)
"""Matches the start of a heading or an item, which a no-break space would turn into prose."""


class Section(NamedTuple):
    level: int
    title: str
    lines: range
    """From its heading to the next of its level or above."""
    own: range
    """From below its heading to the next of any level."""


class Item(NamedTuple):
    lines: range
    is_numbered: bool
    list_start: int | None
    """The line on which its list starts, unless that list is nested in something else."""


class Page:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._front, body = front_matter.split(draft.text(draft.document.path))
        body = _STRUCTURE.sub(lambda line: re.sub(f"[{SPACES}]", " ", line[0]), body)
        tokens = MarkdownIt("commonmark").disable("inline").parse(body)
        code = {n for t in tokens if t.type == "fence" and t.map for n in range(*t.map)}
        lines = enumerate(body.split("\n"))
        self.lines = [line if n in code else _without_tabs(line) for n, line in lines]
        self.items: list[Item] = []
        headings, list_start = [], 0
        for n, token in enumerate(tokens):
            span = range(*token.map or (0,))
            if token.type == "heading_open" and not token.level:
                headings.append((int(token.tag[1]), " ".join(tokens[n + 1].content.split()), span))
            elif token.type.endswith("list_open") and not token.level:
                list_start = span.start
            elif token.type == "list_item_open":
                self.items.append(
                    Item(span, bool(token.info), None if token.level > 1 else list_start)
                )
        self.sections = _sections(headings, len(self.lines))

    @property
    def title(self) -> str:
        return next((each.title for each in self.sections if each.level == 1), "")

    @property
    def description(self) -> str:
        """Read the description, even if it has a colon, which agents accept but YAML does not."""
        with suppress(Malformed):
            data = parse_yaml(self._front.encode(), self.draft.sources.limits)
            return str(lookup(data, "description") or "")
        found = re.search(r"^description *:(.*)", self._front, re.MULTILINE)
        return found[1] if found else ""

    def place(self, line: int = 0) -> Place:
        return Place(self.draft.document, (line + 1,))

    def text(self, lines: Iterable[int]) -> str:
        return "\n".join(self.lines[n] for n in lines).strip("\n")

    def text_outside(self, parts: Iterable[Iterable[int]]) -> str:
        """Return the prose outside the parts, without the headings that are then empty."""
        taken = {n for part in parts for n in part}
        for section in reversed(self.sections):
            below = range(section.own.start, section.lines.stop)
            if not taken.isdisjoint(below) and all(n in taken or not self.lines[n] for n in below):
                taken.update(section.lines)
        left = self.text(n for n in range(len(self.lines)) if n not in taken)
        return left if re.search(r"^(?!#).*\w", left, re.MULTILINE) else ""

    def item_text(self, item: Item) -> str:
        """Return an item's text without its bullet or number, and the indent that goes with it."""
        first, *rest = self.text(item.lines).split("\n")
        marker = re.match(r" *(?:[-*+]|[0-9]+[.)]) *", first)
        indent = min((len(line) - len(line.lstrip(" ")) for line in rest if line), default=0)
        return "\n".join(
            [first[marker.end() if marker else 0 :], *(line[indent:] for line in rest)]
        )


def _without_tabs(line: str) -> str:
    words = line.lstrip(" \t")
    return line[: len(line) - len(words)].expandtabs(4) + re.sub(r"\t+", " ", words)


def _sections(headings: list[tuple[int, str, range]], end: int) -> list[Section]:
    sections, ends = [], dict.fromkeys(range(1, 7), end)
    for level, title, span in reversed(headings):
        sections.append(
            Section(level, title, range(span.start, ends[level]), range(span.stop, ends[6]))
        )
        ends |= dict.fromkeys(range(level, 7), span.start)
    return sections[::-1]
