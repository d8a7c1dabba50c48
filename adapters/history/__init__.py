"""Reading other programs' records of what agents did. Action names are kept, and no message."""

from collections.abc import Iterable
from pathlib import Path

from waypost.adapters.history.event_logs import read_event_log
from waypost.adapters.history.json_values import json_values
from waypost.adapters.history.messages import read_conversations
from waypost.adapters.history.source import Options, Source
from waypost.adapters.history.spans import is_spans, read_spans
from waypost.adapters.history.transcripts import is_transcript, read_transcript
from waypost.application.history.past import PastRun
from waypost.domain.errors import InvalidInput


def read_history(paths: Iterable[Path], options: Options) -> tuple[list[PastRun], list[str]]:
    """The runs in some files, and warnings. Each file's format is told from its content."""
    runs: list[PastRun] = []
    warnings: list[str] = []
    for path in paths:
        source = Source(path, options, warnings)
        found = _read(source)
        if not found:
            source.warn("No action was found.")
        runs += found
    if not runs:
        raise InvalidInput("Nothing to read", " ".join(warnings[:5]))
    return runs, warnings


def _read(source: Source) -> list[PastRun]:
    text = source.text()
    if not text.strip():
        return []
    suffix = source.path.suffix.lower()
    is_json = suffix in (".json", ".jsonl", ".ndjson") or text.lstrip()[0] in "[{"
    if suffix in (".csv", ".tsv") or not is_json:
        return read_event_log(source, text)
    values = list(json_values(source, text))
    if any(map(is_spans, values)):
        return read_spans(source, values)
    if any(map(is_transcript, values)):
        return read_transcript(source, values)
    return read_conversations(source, values)
