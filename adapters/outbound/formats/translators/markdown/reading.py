"""Detecting which of the three kinds of Markdown process a file is."""

from waypost.adapters.outbound.formats.translation.draft import Draft, Marked
from waypost.adapters.outbound.formats.translators.markdown.page import Page
from waypost.adapters.outbound.formats.translators.markdown.skills import skill
from waypost.adapters.outbound.formats.translators.markdown.sops import sop
from waypost.adapters.outbound.formats.translators.markdown.tasks import task_list
from waypost.adapters.outbound.formats.walking import SKILL, SOP


def translate(draft: Draft) -> Marked | None:
    name = draft.document.path.name.lower()
    return (sop if name.endswith(SOP) else skill if name == SKILL else task_list)(Page(draft))
