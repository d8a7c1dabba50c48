"""Finding an event log's separator, its header and what each column holds."""

import csv
import re
from contextlib import suppress
from typing import NamedTuple

from waypost.adapters.outbound.importers.event_rows import ENDS, STARTS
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
"""The headings for each role, most reliable first. Case and punctuation do not matter."""

_TIME = r"(time(stamp)?|date(time)?|ts|at|on)?(utc)?"
_START = re.compile(rf"(time|event|activity)?(start(ed)?|begin|began){_TIME}")
_END = re.compile(rf"(time|event|activity)?(end(ed)?|complet(ed?|ion)|finish(ed)?|stop){_TIME}")
_OF_THE_EVENT = re.compile(rf"(event|created|occurred|logged|recorded|activity|when|ts){_TIME}")
_DATE = re.compile(r"\d[-/.] ?\d\d?[-/.] ?\d|\d:\d\d|[A-Za-z]{3}\W+\d|\d\W[A-Za-z]{3}\W|^\d{10}")
_WHOLE_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")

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
    """Find the first row with headings for a run and an action. Anything above it is a title."""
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


def guess_columns(source: Source, header: Header, rows: list[list[str]]) -> dict[str, int]:
    """Guess the remaining roles, from the other headings and the first rows."""
    known, keys = header.places, [_key(cell) for cell in header.cells]
    taken = {place for role, place in known.items() if role != "timestamp"} | {header.clock}
    values = {
        place: filled
        for place in range(len(keys))
        if place not in taken and (filled := [c for row in rows if (c := row[place].strip())])
    }

    def headed(pattern: re.Pattern[str]) -> int | None:
        return next((n for n in values if pattern.fullmatch(keys[n]) and _is_time(values[n])), None)

    start, end = known.get("start", headed(_START)), headed(_END)
    dated = [n for n in values if all(map(_WHOLE_DATE.match, values[n]))]
    dated = [n for n in dated if not header.cells[n].startswith("case:")]
    times = [end, headed(_OF_THE_EVENT), start, dated[0] if len(dated) == 1 else None]
    time = known.get("timestamp", next((n for n in times if n is not None), None))
    has_end = end is not None or known.get("timestamp", start) != start
    has_span = start is not None and has_end and header.clock is None
    has_span = has_span and not _is_of_the_run(start or 0, known["run"], rows)
    found = {
        "timestamp": time,
        "start": start if has_span else None,
        "end": end if has_span and end != time else None,
        "lifecycle": next((n for n in values if _is_lifecycle(n, known, rows)), None),
    }
    settled = known.keys() | source.options.columns.keys()
    if "timestamp" in settled and "timestamp" not in known:
        settled |= {"start", "end"}
    return {role: n for role, n in found.items() if n is not None and role not in settled}


def _is_of_the_run(place: int, run: int, rows: list[list[str]]) -> bool:
    """Whether a column has one value for all of a run's rows, as the start of a case does."""
    runs = {row[run] for row in rows}
    return len(rows) > len(runs) == len({(row[run], row[place]) for row in rows})


def _is_time(cells: list[str]) -> bool:
    return all(_DATE.search(cell) or re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", cell) for cell in cells)


def _is_lifecycle(place: int, known: dict[str, int], rows: list[list[str]]) -> bool:
    """Whether a column has only starts and ends, and some action of a run has both."""
    states = [(row[known["run"]], row[known["action"]], row[place].strip().lower()) for row in rows]
    started = {(run, action) for run, action, state in states if state in STARTS}
    paired = any((run, action) in started for run, action, state in states if state in ENDS)
    others = ("", "schedule", "assign", "suspend", "resume", "withdraw", "ate_abort")
    return paired and all(state in (*STARTS, *ENDS, *others) for *_, state in states)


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
