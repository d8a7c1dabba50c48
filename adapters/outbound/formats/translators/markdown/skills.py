"""Translating a skill that describes a process. Most skills only give advice."""

import re

from waypost.adapters.outbound.formats.translation.draft import Marked, playbook
from waypost.adapters.outbound.formats.translators.markdown.page import Page
from waypost.adapters.outbound.formats.translators.markdown.steps import Part, steps_of

_NUMBERED = re.compile(
    r"(?:[0-9]\ufe0f?\u20e3|[\W_\u2139])*(?:step|phase|stage) *([0-9]{1,4})([a-z]|\.[0-9]+)?\b(.*)",
    re.IGNORECASE,
)
LEAST_SHARE = 1 / 5
"""Steps that fill less than this share of a file are examples in a reference, not a process."""


def skill(page: Page) -> Marked | None:
    if page.draft.document.path.parent.name.startswith("speckit-"):
        return None  # one of Spec Kit's commands, which its workflows take as a single step
    parts = _headings(page)
    if parts is None:
        parts = _checklist(page)
    if not parts:
        return None
    steps = steps_of(page, parts, more=_whereabouts(page))
    return playbook(page.place(), page.title, page.description, {}, steps=steps)


def _headings(page: Page) -> list[Part] | None:
    """Return the numbered headings as parts. None if there are none, and empty if not a process."""
    parts = None
    for level in range(1, 7):
        found = [
            (s, m) for s in page.sections if s.level == level and (m := _NUMBERED.match(s.title))
        ]
        numbers = [(int(m[1]), len(m[2] or ""), (m[2] or "").lower()) for _, m in found]
        if len(numbers) > 1 and numbers[0][0] < 2:
            parts = []
            if numbers == sorted(set(numbers)):
                parts = [Part(m[3], s.lines, page.text(s.lines)) for s, m in found]
                share = sum(len(part.lines) for part in parts) / len(page.lines)
                return parts if share >= LEAST_SHARE else []
    return parts


def _checklist(page: Page) -> list[Part]:
    sections = [s for s in page.sections if re.search(r"\bchecklist\b", s.title, re.IGNORECASE)]
    for section in sections:
        items = [i for i in page.items if i.list_start is not None and i.list_start in section.own]
        items = [item for item in items if item.is_numbered]
        texts = {
            item: page.item_text(item) for item in items if item.list_start == items[0].list_start
        }
        if texts and not any(re.match(r"\[[ xX]\]", each) for each in texts.values()):
            return [
                Part(_title(text), item.lines, text or "Go on.") for item, text in texts.items()
            ]
    return []


def _title(text: str) -> str:
    bold = re.match(r"(\*\*|__)(.+?)\1", text)
    return bold[2] if bold else " ".join(text.partition("\n")[0].split()[:6])


def _whereabouts(page: Page) -> str:
    """A sentence that gives the skill's folder, since skills name their files relative to it."""
    sources, path = page.draft.sources, page.draft.document.path
    others = (each.name for each in sources.entries(path.parent) if each != path)
    whole = "\n".join(page.lines)
    if sources.project and path.is_relative_to(sources.project) and any(n in whole for n in others):
        folder = path.parent.relative_to(sources.project).as_posix()
        return f"This skill's own files are in `{folder}/`."
    return ""
