"""Finding an event log's separator, its header and what each column holds."""

import csv
import re
from contextlib import suppress
from typing import NamedTuple

from waypost.adapters.outbound.importers.source import Source

HEADINGS = {
    "run": "run_id, case:concept:name, case_id, case, run, trace_id, session_id, conversation_id",
    "action": "action, concept:name, activity, activity_name, action_type, action_name, step, "
    "tool, tool_name, event, event_name",
    "timestamp": "timestamp, time:timestamp, complete_timestamp, end_timestamp, end_time, "
    "end_date, start_timestamp, start_time, start_date, datetime, at, date, time",
    "outcome": "outcome, case:outcome, run_outcome",
    "lifecycle": "lifecycle:transition, lifecycle",
    "duration_ms": "duration_ms",
    "cost_usd": "cost_usd",
}
"""The headings for each role, the surest first. Case and punctuation do not matter."""

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50


class Header(NamedTuple):
    separator: str
    line: int
    cells: list[str]
    places: dict[str, int]
    clock: int | None
    """The column with the time of day, where the date has a column of its own."""


def find_header(source: Source, lines: list[str]) -> Header:
    """The first row that names a run and an action. What stands above it is a title."""
    best: tuple[int, int, int, list[str]] = (0, 0, -1, [])
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                places = _places(source, cells)
                if "run" in places and "action" in places:
                    return _checked(source, separator, number, cells, places)
                best = max(best, (len(places), len(cells), -number, cells))
    lacking = [role for role in ("run", "action") if role not in _places(source, best[3])]
    raise source.error(-best[2], _no_column(source, lacking[0], best[3]))


def _places(source: Source, cells: list[str]) -> dict[str, int]:
    named, keys = source.options.columns, [_key(cell) for cell in cells]
    given = {role: _key(name) for role, name in named.items()}
    places = {role: keys.index(key) for role, key in given.items() if key in keys}
    for role in [role for role in HEADINGS if role not in named]:
        usual = [_key(name) for name in HEADINGS[role].split(",")]
        if found := [key for key in usual if key in keys and key not in given.values()]:
            places[role] = keys.index(found[0])
    return places


def _checked(
    source: Source, separator: str, line: int, cells: list[str], places: dict[str, int]
) -> Header:
    keys = [_key(cell) for cell in cells]
    for role, name in source.options.columns.items():
        if role not in places and _key(name) != "none":
            source.fail(line, _no_column(source, role, cells))
    for place in places.values():
        if keys.count(keys[place]) > 1:
            source.fail(line, f"Two columns are named '{cells[place]}'. Rename one of them.")
    split = "timestamp" in places and keys[places["timestamp"]].endswith("date") and "time" in keys
    return Header(separator, line, cells, places, keys.index("time") if split else None)


def _no_column(source: Source, role: str, cells: list[str]) -> str:
    named = source.options.columns.get(role)
    what = f"is named '{named}'" if named else f"holds the {role}"
    return f"No column {what}. Name one with --{role}-column. Found: {', '.join(cells)[:300]}."


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())
