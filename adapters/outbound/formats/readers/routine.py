"""Routines: commands for an outside program, or a chain of other routines."""

from pathlib import Path

from msgspec.structs import replace

from waypost.adapters.outbound.formats.document import Broken, Document, lookup
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.routines.loops import Loops
from waypost.adapters.outbound.formats.routines.shapes import RoutineShape
from waypost.adapters.outbound.formats.routines.steps import read_steps
from waypost.adapters.outbound.formats.routines.text import Filler
from waypost.adapters.outbound.formats.sources import Sources, is_inside
from waypost.adapters.outbound.formats.walking import SUFFIXES
from waypost.domain.core.errors import LimitExceeded
from waypost.domain.core.vocabulary import Mode
from waypost.domain.routine.script import BRIDGE, Part, Script, chain, folder_routine


def read_file(document: Document, sources: Sources) -> Script | None:
    return _read(document, sources, ())


def _read(document: Document, sources: Sources, within: tuple[Path, ...]) -> Script | None:
    """`within` holds the chains that led here."""
    if not _is_routine(document):
        return None
    routine, name = document.parse(RoutineShape), document.path.stem
    if name == BRIDGE:
        document.error(f"'{BRIDGE}' names the runs that log single commands. Rename the file.")
    if routine.steps and routine.chain:
        document.error("Give either `steps` or a `chain`, not both.", "chain")
    if routine.steps:
        script = _plain(routine, document, sources)
    else:
        script = _chain(routine, document, sources, (*within, document.path.resolve()))
    mode = routine.mode.strip().lower()
    if mode and mode not in list(Mode):
        document.warn(f"mode is none of {', '.join(Mode)}, so it is ignored.", "mode")
    return replace(
        script,
        description=(routine.description or routine.name).strip(),
        mode=Mode(mode) if mode in list(Mode) else None,
    )


def _is_routine(document: Document) -> bool:
    steps, links = document.get("steps"), document.get("chain")
    if isinstance(steps, list) and steps:
        return _any_has(steps, "action", "mcp_tool", "tool", "await_condition") and not _any_has(
            steps, "prompt", "miniPrompt"
        )
    return isinstance(links, list) and (
        _any_has(links, "routine") or any(str(link).lower().endswith(SUFFIXES) for link in links)
    )


def _any_has(entries: list[object], *keys: str) -> bool:
    return any(lookup(entry, key) is not None for entry in entries for key in keys)


def _plain(routine: RoutineShape, document: Document, sources: Sources) -> Script:
    sources.count_steps(len(routine.steps), document.path)
    filler = Filler(document, sources)
    script = Script(kind="routine", name=document.path.stem, steps=read_steps(routine, filler))
    part = Part(0, len(script.steps), strict=routine.config.strict_steps)
    if routine.loop:
        loops = Loops(script.positions, filler)
        part = replace(part, inner=loops.inner(routine.loop), outer=loops.outer(routine.loop))
    return replace(script, parts=(part,))


def _chain(
    routine: RoutineShape, document: Document, sources: Sources, within: tuple[Path, ...]
) -> Script:
    if len(within) > sources.limits.nesting:
        refusal = LimitExceeded("nesting", sources.limits.nesting, "The nesting of chains")
        sources.fail(document.path, document.line("chain"), refusal.message)
    if routine.loop and routine.loop.enabled:
        document.warn("A chain does not loop, so this is ignored.", "loop")
    root = sources.root if sources.root.is_dir() else sources.root.parent
    links: list[tuple[Script, int | None]] = []
    read: dict[Path, Script | None] = {}
    steps, size = 0, Expansion(document.path, sources)
    for n, link in enumerate(routine.chain):
        path, fault = document.path.parent / link.routine.strip().replace("\\", "/"), ""
        if not is_inside(path, root):
            fault = f"is outside {root}. Give a folder that holds both files as --definitions"
        elif (path := path.resolve()) in within:
            fault = "leads back to this chain"
        elif not (sources.is_file(path) or sources.is_dir(path)):
            fault = "does not exist"
        elif script := read.get(path) or _linked(path, sources, within):
            read[path] = script
            links.append((size.counted(script), link.progress_gate))
            sources.count_steps(steps := steps + len(script.steps), document.path)
        else:
            fault = "is not a routine"
        if fault:
            document.error(f"'{link.routine[:200]}' {fault}.", "chain", n)
    if len(links) < len(routine.chain):
        raise Broken
    return chain(document.path.stem, links)


def _linked(path: Path, sources: Sources, within: tuple[Path, ...]) -> Script | None:
    if not path.is_dir():
        return _read(sources.document(path), sources, within)
    files = [file for file in sources.entries(path) if file.suffix.lower() in SUFFIXES]
    others = [file for file in files if file.resolve() not in within and is_inside(file, path)]
    size = Expansion(path, sources)
    scripts = [size.counted(_read(sources.document(file), sources, within)) for file in others]
    joined = folder_routine(path.name, [script for script in scripts if script])
    return joined if joined.steps else None
