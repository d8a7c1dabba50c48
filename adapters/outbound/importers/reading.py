"""Reading other programs' records of what agents did. Action names are kept, and no message."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from waypost.adapters.outbound.importers.columns import HEADER_WITHIN, find_header
from waypost.adapters.outbound.importers.event_logs import read_event_log
from waypost.adapters.outbound.importers.json_values import json_values
from waypost.adapters.outbound.importers.messages import (
    is_message,
    read_conversation,
    read_conversations,
)
from waypost.adapters.outbound.importers.source import Options, Source
from waypost.adapters.outbound.importers.spans import is_spans, read_spans
from waypost.adapters.outbound.importers.transcripts import is_transcript, read_transcript
from waypost.application.guidance.past import PastRun
from waypost.domain.core.errors import InvalidInput


def read_history(paths: Iterable[Path], options: Options) -> tuple[list[PastRun], list[str]]:
    """The runs in some files, and warnings. Each file's format is told from its content."""
    runs: list[PastRun] = []
    warnings: list[str] = []
    for path in paths:
        source = Source(path, options, warnings)
        with closing(source.lines()) as lines:
            found = _read(source, lines)
        if not found:
            source.warn("No action was found.")
        runs += found
    if not runs:
        raise InvalidInput("Nothing to read", " ".join(warnings[:5]))
    return runs, warnings


def _read(source: Source, lines: Iterator[str]) -> list[PastRun]:
    head = list(islice(lines, HEADER_WITHIN))
    opening = next((line.lstrip()[0] for line in head if not line.isspace()), "")
    if not opening and len(head) < HEADER_WITHIN:
        return []
    suffix = source.path.suffix.lower()
    is_json = suffix in (".json", ".jsonl", ".ndjson") or opening in ("[", "{")
    if suffix in (".csv", ".tsv") or not is_json:
        return read_event_log(source, find_header(source, head), chain(head, lines))
    values = json_values(source, head, lines)
    first = list(islice(values, HEADER_WITHIN))  # a transcript opens with lines of bookkeeping
    if any(map(is_spans, first)):
        return read_spans(source, chain(first, values))
    if any(map(is_transcript, first)):
        return read_transcript(source, chain(first, values))
    if any(map(is_message, first)):
        return read_conversation(source, [*first, *values])
    return read_conversations(source, chain(first, values))
