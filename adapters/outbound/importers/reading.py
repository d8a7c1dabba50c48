"""Reading other programs' records of what agents did. Action names are kept, and no message."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from waypost.adapters.outbound.importers import (
    codex,
    gemini,
    jaeger,
    langfuse,
    langsmith,
    messages,
    mini_swe_agent,
    opencode,
    openhands,
    otlp,
    spans,
    subagents,
    swe_agent,
    transcripts,
)
from waypost.adapters.outbound.importers.columns import HEADER_WITHIN, find_header
from waypost.adapters.outbound.importers.event_logs import read_event_log
from waypost.adapters.outbound.importers.json_values import Broken, json_values
from waypost.adapters.outbound.importers.source import PIECE, Options, Source, Value, whole_lines
from waypost.adapters.outbound.importers.understood import Understood, doubt, understood
from waypost.adapters.outbound.importers.xes import read_xes
from waypost.application.guidance.past import PastRun
from waypost.domain.core.errors import InvalidInput, LimitExceeded

FORMATS = (
    otlp.FORMAT,
    transcripts.FORMAT,
    messages.ONE,
    codex.FORMAT,
    gemini.FORMAT,
    opencode.FORMAT,
    mini_swe_agent.FORMAT,
    swe_agent.FORMAT,
    openhands.FORMAT,
    jaeger.FORMAT,
    langfuse.FORMAT,
    langsmith.FORMAT,
    messages.MANY,
)
"""The formats in JSON, in the order in which they are tried."""

_JSON = (".json", ".jsonl", ".ndjson", ".traj")
_TABLES = (".csv", ".tsv")
_NAMED_LINES = 5


class History(NamedTuple):
    runs: list[PastRun]
    warnings: list[str]
    understood: list[Understood]


def read_history(paths: Iterable[Path], options: Options, found_by_us: bool = False) -> History:
    """Read the runs in files and folders, detecting each file's format from its content.

    A bad file that the user named is an error. One that was only found in a folder is a warning.
    """
    found: dict[Source, list[PastRun]] = {}
    for path, is_named, session in _files(list(paths)):
        source = Source(path, options)
        try:
            found[source] = _read(source)
        except (InvalidInput, LimitExceeded) as error:
            if is_named and not found_by_us:
                raise
            source = Source(path, options)
            source.warnings.append(f"{error.message} The file is passed over.")
            found[source] = []
        for run in found[source] if session else ():
            run.formerly = run.parent  # 0.1.0 read the session's own file alone
    for source, run in spans.runs_of(list(found)):
        found[source].append(run)
    for source, own in found.items():
        if source.format or not source.warnings:
            doubt(source, own)
    runs = [run for own in found.values() for run in own]
    warnings = [warning for source in found for warning in source.warnings]
    if not runs and not found_by_us:
        raise InvalidInput("Nothing to read", " ".join(warnings[:5]) or "No log was found there.")
    subagents.credit_parents(runs)
    return History(runs, warnings, understood(found))


def _files(paths: list[Path]) -> Iterator[tuple[Path, bool, bool]]:
    """Each file once, whether the user named it, and whether it only came with its session."""
    given = {path: True for path in paths if not path.is_dir()}
    for folder in filter(Path.is_dir, paths):
        for path in sorted(folder.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            is_log = _suffix(path) in (*_JSON, *_TABLES, ".xes") and path.name[-10:] != ".meta.json"
            if is_log and not hidden and path.is_file():
                given.setdefault(path, False)
    yield from ((path, is_named, False) for path, is_named in given.items())
    seen = {path.resolve() for path in given}
    for path in given:
        beside = subagents.files_beside(path) if path.suffix == ".jsonl" else []
        yield from ((other, False, True) for other in beside if other.resolve() not in seen)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read(source: Source) -> list[PastRun]:
    if opencode.is_database(source.path):
        source.format = opencode.FORMAT.name
        return opencode.read_database(source)
    with closing(source.pieces()) as pieces:
        head: list[str] = []
        size = 0
        while len(head) < HEADER_WITHIN and size < 2 * PIECE and (piece := next(pieces, "")):
            head.append(piece)
            size += len(piece)
        opening = next((line.lstrip() for line in head if not line.isspace()), "")
        if not opening and len(head) < HEADER_WITHIN:
            return []
        suffix = _suffix(source.path)
        if suffix in (".xes", ".xml") or opening[:5] in ("<?xml", "<log ", "<log>"):
            source.format = "XES"
            return read_xes(source, chain(head, pieces))
        if suffix in _TABLES or not (suffix in _JSON or opening.lstrip("\0")[:1] in ("[", "{")):
            source.format = "CSV"
            header = find_header(source, list(whole_lines(head)))
            return read_event_log(source, header, whole_lines(chain(head, pieces)))
        return _read_json(source, json_values(source, head, pieces))


def _read_json(source: Source, values: Iterator[Value]) -> list[PastRun]:
    """Detect the format from the first records, as a session may start with bookkeeping lines."""
    first: list[Value] = []
    chosen = None
    while not chosen and len(first) < HEADER_WITHIN and (value := next(values, None)):
        first.append(value)
        if isinstance(value.data, dict):
            chosen = next((each for each in FORMATS if each.claims(value.data)), None)
    chosen = chosen or messages.MANY
    source.format = chosen.name
    forgiving = chosen.is_appended_to or source.options.skip_bad_lines
    return chosen.read(source, _sound(source, chain(first, values), forgiving))


def _sound(source: Source, values: Iterable[Value], forgiving: bool) -> Iterator[Value]:
    for value in values:
        if not isinstance(value.data, Broken):
            yield value
        elif not forgiving:
            source.fail(value.line, f"{value.data.fault} --skip-bad-lines passes over such lines.")
        else:
            source.passed_over["broken lines"] += 1
            if source.passed_over["broken lines"] <= _NAMED_LINES:
                source.warn(f"Passed over line {value.line}. {value.data.fault}", value.line)
