"""Dialogues in Soni's format: one file, or a folder of parts."""

import re
from contextlib import suppress
from pathlib import Path

from waypost.adapters.outbound.formats.document import Broken, Document, lookup
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import plain_key
from waypost.domain.core.definition import Definition

MAIN_FILES = ("soni", "config")
_PART_KEYS = {"version", "settings", "slots", "actions", "flows", "description", "mode"}
_LOOKS_LIKE_A_PART = re.compile(r"^(flows|slots|actions|settings) *:", re.MULTILINE)


def read_file(document: Document, sources: Sources) -> Definition | None:
    if not _has_flows(document):
        return None
    path = document.path
    named_by_folder = path.stem.lower() in MAIN_FILES and path.parent != sources.never_merge
    return _merge(path.parent.name if named_by_folder else path.stem, [document], sources)


def read_folder(folder: Path, sources: Sources) -> Definition | None:
    if folder == sources.never_merge:
        return None
    paths = [p for p in sources.entries(folder) if p.suffix.lower() in (".yml", ".yaml")]
    paths = [path for path in paths if sources.is_file(path)]
    reported = len(sources.problems)
    documents = _main_file(paths, sources) or _parts(paths, sources)
    if not any(map(_has_flows, documents)):
        del sources.problems[reported:]  # each file is read again on its own
        return None
    if len(documents) > 1 or documents[0].path.stem.lower() not in MAIN_FILES:
        for path in paths:
            sources.claim(path)
    if any(problem.severity == "error" for problem in sources.problems[reported:]):
        # the other parts must not run without the broken one, which may hold their validators
        raise Broken
    return _merge(folder.name, documents, sources)


def _main_file(paths: list[Path], sources: Sources) -> list[Document]:
    """The main file, which stands for its whole folder. Other parts beside it are not used."""
    reported = len(sources.problems)
    for path in [path for stem in MAIN_FILES for path in paths if path.stem.lower() == stem]:
        main = _read(path, sources)
        if main and _has_flows(main):
            for other in paths:
                beside = main if other == path else _read(other, sources)
                if beside and _is_part(beside):
                    sources.claim(other)
            del sources.problems[reported:]
            return [main]
    del sources.problems[reported:]
    return []


def _parts(paths: list[Path], sources: Sources) -> list[Document]:
    """Return the folder's files, if all of them are parts of a dialogue.

    A broken file counts as a part if it looks like one, or if the other files do.
    """
    documents: list[Document] = []
    unknown = False
    for path in paths:
        document = _read(path, sources)
        if document is None:
            unknown |= not _resembles_a_part(path, sources)
        elif _is_part(document):
            documents.append(document)
        elif document.data is not None:
            return []
    return [] if unknown and all(map(_has_flows, documents)) else documents


def _read(path: Path, sources: Sources) -> Document | None:
    with suppress(Broken):
        return sources.document(path)
    return None


def _resembles_a_part(path: Path, sources: Sources) -> bool:
    with suppress(Broken):
        return bool(_LOOKS_LIKE_A_PART.search(sources.content(path).decode("utf-8-sig", "replace")))
    return False


def _has_flows(document: Document) -> bool:
    """Whether a file has Soni's flows. Rasa also uses `flows`, but its steps lack `step` and
    `type`."""
    flows = document.get("flows")
    if not isinstance(flows, dict) or not flows:
        return False
    listed = [lookup(flow, "steps") or lookup(flow, "process") for flow in flows.values()]
    steps = [step for some in listed if isinstance(some, list) for step in some]
    if steps:
        return any(lookup(step, "step") or lookup(step, "type") for step in steps)
    return any(listed) or any(lookup(flow, "description") for flow in flows.values())


def _is_part(document: Document) -> bool:
    if document.get("flows") or not isinstance(document.data, dict):
        return _has_flows(document)
    only_known = set(map(plain_key, document.data)) <= _PART_KEYS
    return only_known or isinstance(document.get("slots"), dict)


def _merge(name: str, documents: list[Document], sources: Sources) -> Definition:
    # Imported late: every reader sees every file, and most projects have no dialogue.
    from waypost.adapters.outbound.formats.dialogues.merging import merge

    return merge(name, documents, sources)
