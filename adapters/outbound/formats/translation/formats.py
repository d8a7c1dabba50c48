"""Offering a file to each translator in turn."""

import pkgutil
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from waypost.adapters.outbound.formats import translators
from waypost.adapters.outbound.formats.document import Broken, Document
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.adapters.outbound.formats.walking import MARKDOWN, name_of


def translated(document: Document, sources: Sources) -> Document | None:
    if (found := recognised(document)) is None:
        return None
    package, name = found
    draft = Draft(document, sources)
    try:
        book = import_module(f"{package}.reading").translate(draft)
    except RecursionError:
        sources.fail(document.path, 1, "Its steps or expressions are nested too deeply.")
    return draft.finished(book, name) if book else None


def name_in(path: Path, sources: Sources) -> str:
    """What a file's playbook would be called."""
    document = None if path.suffix.lower() == MARKDOWN else glance(path, sources)
    found = document and recognised(document)
    return found[1] if found else name_of(path)


def glance(path: Path, sources: Sources) -> Document | None:
    """Parse a file without reporting its problems, since it may not be a definition."""
    reported, document = len(sources.problems), None
    with suppress(Broken):
        document = sources.document(path)
    del sources.problems[reported:]
    return document


def recognised(document: Document) -> tuple[str, str] | None:
    """The package that translates a file, and the name of its definition."""
    for package in _packages():
        if name := import_module(f"{package}.recognition").name_in(document):
            return package, name
    return None


@cache
def _packages() -> list[str]:
    return [f"{translators.__name__}.{m.name}" for m in pkgutil.iter_modules(translators.__path__)]
