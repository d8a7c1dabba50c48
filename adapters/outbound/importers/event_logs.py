"""CSV event logs: one action a row, with the rows of different runs in any mix."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from waypost.adapters.outbound.importers.columns import Header, guess_columns
from waypost.adapters.outbound.importers.event_rows import runs_of_rows
from waypost.adapters.outbound.importers.source import Source
from waypost.application.guidance.past import PastRun

_SAMPLE = 500


def read_event_log(source: Source, header: Header, text: Iterable[str]) -> list[PastRun]:
    rows = _rows(source, text, header)
    sure = header.places.values()
    sample = [
        (line, [cell if n in sure else cell[:100] for n, cell in enumerate(row)])
        for line, row in islice(rows, _SAMPLE)
    ]
    guessed = guess_columns(source, header, [row for _, row in sample])
    places = header.places | guessed
    if "start" in places and "end" not in places and places.get("timestamp") == places["start"]:
        source.warn("No column says when a step ended. Name one with --timestamp-column.")
        del places["start"]
    source.columns = {role: header.cells[place] for role, place in places.items()}
    if header.clock is not None:
        source.columns["time of day"] = header.cells[header.clock]
    headings = {role: header.cells[place] for role, place in places.items()}
    cells = ((line, _cells(row, places, header.clock)) for line, row in chain(sample, rows))
    runs = runs_of_rows(source, headings, cells, frozenset(guessed))
    for heading in header.cells:
        if heading.strip() and heading not in source.columns.values():
            source.passed_over[f"column '{heading[:40]}'"] = 1
    for run in runs if source.columns.keys() & guessed.keys() & {"timestamp", "lifecycle"} else ():
        run.formerly = run.source
    return runs


def _cells(row: list[str], places: dict[str, int], clock: int | None) -> list[str]:
    if clock is not None and (date := row[places["timestamp"]].strip()):
        row[places["timestamp"]] = f"{date} {row[clock].strip()}"
    return [row[place].strip() for place in places.values()]


def _rows(source: Source, text: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(2**31 - 1)  # a column that is not read may hold whole messages
    body = islice(text, header.line, None)
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True, strict=True)
    width, line = len(header.cells), header.line + 1
    try:
        for row in reader:
            if len(row) > width and "".join(row[width:]).strip():
                source.fail(line, f"The row has {len(row)} cells, and the header only {width}.")
            if "".join(row).strip() and row != header.cells:
                yield line, row if len(row) >= width else row + [""] * (width - len(row))
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        source.fail(line, f"Not valid CSV: {error}. Check the quotes of the row that starts here.")
