"""Offering a file or a folder to each reader in turn."""

import pkgutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from waypost.adapters.outbound.formats import readers
from waypost.adapters.outbound.formats.document import Broken
from waypost.adapters.outbound.formats.entry import Entry
from waypost.adapters.outbound.formats.expansion import UNSTORABLE, Expansion, encode
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.walking import MARKDOWN
from waypost.application.ports import Problem
from waypost.domain.core.definition import Definition

NO_KIND = (
    "This is no definition. A playbook has `steps` with an `id` and a `prompt` or a `run`, "
    "a routine `steps` with an `action`, a catalog `action_types`, and a dialogue `flows`. "
    "A bot is a folder."
)
NO_PROCESS = (
    "This is no process. A Markdown process is an Agent SOP (`.sop.md`), a list of two or more "
    "checkboxes (`- [ ]`), or a SKILL.md that is mostly headings `Step 1`, `Step 2` and so on, or "
    "has a numbered list under `Checklist`."
)


def read(path: Path, sources: Sources) -> Entry:
    with suppress(Broken):
        is_folder = sources.is_dir(path)
        subject = path if is_folder else sources.document(path)
        for reader in _readers("read_folder" if is_folder else "read_file"):
            definition = reader(subject, sources)
            if definition and not any(p.severity == "error" for p in sources.problems):
                return _entry(definition, path, sources)
            if definition:
                break
        else:
            if path == sources.root and not is_folder:
                why = NO_PROCESS if path.suffix.lower() == MARKDOWN else NO_KIND
                sources.problems.append(Problem("warning", str(path), 1, why))
    return Entry(sources.stamps, sources.problems, sources.claimed, replaced=sources.replaced)


def _entry(definition: Definition, path: Path, sources: Sources) -> Entry:
    sources.count_steps(len(definition.outline.stages), path)
    try:
        body = encode(definition)
        Expansion(path, sources).add(len(body))
        entry = Entry(
            sources.stamps,
            sources.problems,
            sources.claimed,
            definition.kind,
            body,
            sources.replaced,
        )
        _ = entry.definition
    except (*UNSTORABLE, msgspec.DecodeError) as error:
        sources.fail(path, 1, f"The file holds a value that cannot be stored as JSON: {error}.")
    return entry


@cache
def _readers(function: str) -> list[Callable[[Any, Sources], Definition | None]]:
    names = [module.name for module in pkgutil.iter_modules(readers.__path__)]
    modules = [import_module(f"{readers.__name__}.{name}") for name in names]
    return [getattr(module, function) for module in modules if hasattr(module, function)]
