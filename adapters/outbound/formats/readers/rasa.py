"""Rasa CALM projects, as dialogues. Its parts are in `rasa/`."""

from pathlib import Path

from waypost.adapters.outbound.formats.document import Document
from waypost.adapters.outbound.formats.sources import Sources
from waypost.domain.core.definition import Definition

DOMAINS = ("domain.yml", "domain.yaml", "domain")


def read_folder(folder: Path, sources: Sources) -> Definition | None:
    """Read a project, or its `data` folder, which avoids searching the whole project."""
    is_data = folder.name == "data" and folder == sources.root
    return _project(folder.parent if is_data else folder, sources)


def read_file(document: Document, sources: Sources) -> Definition | None:
    path = document.path
    is_named = path == sources.root and path.name in DOMAINS
    return _project(path.parent, sources) if is_named else None


def _project(folder: Path, sources: Sources) -> Definition | None:
    if not sources.is_dir(folder / "data"):
        return None
    paths = (folder / name for name in DOMAINS)
    if (
        domain := next((p for p in paths if sources.is_file(p) or sources.is_dir(p)), None)
    ) is None:
        return None
    # Imported late: every reader sees every folder, and few projects have a dialogue.
    from waypost.adapters.outbound.formats.rasa.project import read_project

    return read_project(folder, domain, sources)
