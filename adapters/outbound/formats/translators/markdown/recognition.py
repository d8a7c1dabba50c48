"""Markdown is recognised by its file's name. Only reading it shows whether it holds a process."""

from waypost.adapters.outbound.formats.document import Document
from waypost.adapters.outbound.formats.walking import MARKDOWN, name_of


def name_in(document: Document) -> str | None:
    return name_of(document.path) if document.path.suffix.lower() == MARKDOWN else None
