"""Parts of a page as steps that come one after another."""

import re
from typing import NamedTuple
from unicodedata import category, normalize

from waypost.adapters.outbound.formats.expressions.building import paragraphs
from waypost.adapters.outbound.formats.translation.draft import Marked, unique
from waypost.adapters.outbound.formats.translators.markdown.page import Page
from waypost.domain.expressions.tree import Node


class Part(NamedTuple):
    title: str
    lines: range
    text: str


def steps_of(page: Page, parts: list[Part], above: str | Node = "", more: str = "") -> list[Marked]:
    """Build the steps. `above` starts every prompt. `more` adds to the rules in the first step."""
    rest = "\n\n".join(filter(None, [more, page.text_outside(part.lines for part in parts)]))
    taken = set[str]()
    return [
        page.draft.step(
            page.place(part.lines.start),
            unique(slug(part.title) or f"step-{n + 1}", taken),
            prompt=paragraphs(above, part.text or part.title, "" if n else as_background(rest)),
        )
        for n, part in enumerate(parts)
    ]


def as_background(text: str) -> str:
    return text and f"---\n\nWhat follows holds for this step and for every later one.\n\n{text}"


def slug(title: str) -> str:
    """Make an id from a title. Combining marks are kept, except those that style an emoji."""
    text = re.sub("[\ufe0f\u20e3]", "", normalize("NFC", title.lower()))
    return "-".join(
        "".join(c if c.isalnum() or category(c)[0] == "M" else " " for c in text).split()
    )
