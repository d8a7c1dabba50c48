"""From the rows of an event log, in CSV or XES, to runs."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from math import inf
from sys import intern

from msgspec.structs import replace

from waypost.adapters.outbound.importers.source import Source
from waypost.adapters.outbound.importers.times import milliseconds, read_times
from waypost.application.guidance.past import PastRun
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Cost
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.guided.commands import PastStep

STARTS = ("start", "started", "begin")
ENDS = ("complete", "completed", "end", "ended", "finish", "finished")
_ADVICE = ", or leave the column out with --outcome-column none"
_FLOATED = re.compile(r"\d+\.0")
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?!\d{3}$)\d+")
_GROUPED_BY_POINT = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def runs_of_rows(
    source: Source,
    headings: Mapping[str, str],
    rows: Iterable[tuple[int, list[str]]],
    guessed: frozenset[str] = frozenset(),
) -> list[PastRun]:
    """Build runs from rows with a cell for each role in `headings`. A `guessed` column may be
    dropped."""
    ends = ENDS if "lifecycle" in guessed or "lifecycle" in source.options.columns else ENDS[:1]
    lines, cells = _columns(source, headings, rows, ends)
    order, times = _times(source, lines, cells.get("timestamp", []), "timestamp" in guessed)
    steps = _steps(source, lines, cells)
    began = cells.pop("began", [])
    kept = _pair(source, cells, began, order, times, steps) if any(began) else range(len(lines))
    if any(cells.get("start", ())):
        _measure(source, lines, cells, steps)
    rows_of: dict[str, list[int]] = {}
    floated = all(map(_FLOATED.fullmatch, cells["run"]))  # as pandas writes whole numbers
    for row in kept:
        rows_of.setdefault(cells["run"][row][: -2 if floated else None], []).append(row)
    runs = []
    for run_id, own in rows_of.items():
        first, outcome = lines[own[0]], _outcome(source, run_id, own, lines, cells.get("outcome"))
        if order:
            own.sort(key=order.__getitem__)
        when = [times[row] for row in own] if times else []
        runs.append(source.run(first, run_id, [steps[row] for row in own], when, outcome))
    return runs


def _columns(
    source: Source,
    headings: Mapping[str, str],
    rows: Iterable[tuple[int, list[str]]],
    ends: Sequence[str],
) -> tuple[list[int], dict[str, list[str]]]:
    """Each row's line and cells. `began` marks the rows that only say when a step started."""
    lines: list[int] = []
    roles = list(headings)
    cells: dict[str, list[str]] = {role: [] for role in roles}
    lifecycle = roles.index("lifecycle") if "lifecycle" in roles else None
    timed = [roles.index(r) for r in ("run", "action", "timestamp") if r in roles]
    began, unfinished = [], 0
    for line, row in rows:
        if lifecycle is not None:
            state = row[lifecycle].lower()
            starts = state in STARTS and len(timed) == 3 and all(row[n] for n in timed)
            unfinished += bool(state) and state not in ends
            if starts:
                row = [cell if n in timed else "" for n, cell in enumerate(row)]
            elif state and state not in ends:
                continue
            began.append("yes" if starts else "")
        lines.append(line)
        for column, cell in zip(cells.values(), row, strict=True):
            column.append(cell if len(cell) > 16 else intern(cell))
    if unfinished:
        source.passed_over["rows whose lifecycle is not 'complete'"] += unfinished
        if unfinished > len(lines) - began.count("yes"):
            source.warn(f"{unfinished:,} rows whose lifecycle is not 'complete' are left out.")
    for role in ("run", "action"):
        if "" in cells[role]:
            source.fail(lines[cells[role].index("")], f"The '{headings[role]}' cell is empty.")
    return lines, cells | {"began": began}


def _times(
    source: Source, lines: Sequence[int], cells: Sequence[str], guessed: bool
) -> tuple[Sequence[float] | Sequence[datetime], Sequence[datetime]]:
    try:
        return read_times(source, lines, cells)
    except InvalidInput as error:
        if not guessed:
            raise
        source.warnings.append(f"{error.message} That column is passed over.")
        return (), ()


def _pair(
    source: Source,
    cells: dict[str, list[str]],
    began: list[str],
    order: Sequence[float] | Sequence[datetime],
    times: Sequence[datetime],
    steps: list[PastStep],
) -> list[int]:
    """Time each step from the earliest unmatched start of its action. Return the rows that are
    steps."""
    waiting: dict[tuple[str, str], deque[int]] = {}
    for row in sorted(range(len(times)), key=lambda row: (order[row], not began[row])):
        starts = waiting.setdefault((cells["run"][row], cells["action"][row]), deque())
        if began[row]:
            starts.append(row)
        elif starts:
            steps[row] = _measured(steps[row], times[starts.popleft()], times[row])
    if unended := sum(map(len, waiting.values())):
        source.warn(f"Steps that start and never complete are left out: {unended:,}.")
    return [row for row, is_start in enumerate(began) if not is_start]


def _measure(
    source: Source, lines: list[int], cells: dict[str, list[str]], steps: list[PastStep]
) -> None:
    """Time the rows that have both a start and an end."""
    starts, ends = cells["start"], cells.get("end") or cells.get("timestamp") or [""] * len(lines)
    rows = [row for row in range(len(lines)) if starts[row] and ends[row]]
    both = [starts[row] for row in rows] + [ends[row] for row in rows]
    times = _times(source, [lines[row] for row in rows] * 2, both, True)[1]
    spans = list(zip(rows, times, times[len(rows) :], strict=False))
    for row, start, end in spans:
        if end >= start:
            steps[row] = _measured(steps[row], start, end)
    if backward := [lines[row] for row, start, end in spans if end < start]:
        source.warn(f"Line {backward[0]} ends before it starts. Such rows get no duration.")


def _measured(step: PastStep, start: datetime, end: datetime) -> PastStep:
    ms = milliseconds(start, end) if step.duration_ms is None else step.duration_ms
    return replace(step, duration_ms=ms, measured=True)


def _steps(source: Source, lines: list[int], cells: dict[str, list[str]]) -> list[PastStep]:
    names = list(map(source.action, lines, cells["action"]))
    if "duration_ms" not in cells and "cost_usd" not in cells:
        shared = {name: PastStep(name) for name in set(names)}
        return [shared[name] for name in names]
    blank = [""] * len(lines)
    durations, costs = cells.get("duration_ms", blank), cells.get("cost_usd", blank)
    _refuse_unclear_points(source, lines * 2, durations + costs)
    steps = []
    for line, name, ms, usd in zip(lines, names, durations, costs, strict=True):
        paid = _amount(source, line, usd)
        cost = None if paid is None else Cost(paid)
        steps.append(PastStep(name, "passed", _amount(source, line, ms), cost))
    return steps


def _refuse_unclear_points(source: Source, lines: list[int], amounts: list[str]) -> None:
    """Refuse amounts like `1.234` in a file with decimal commas, where the point may mark
    thousands."""
    if any(map(_DECIMAL_COMMA.fullmatch, amounts)):
        for line, text in zip(lines, amounts, strict=True):
            if _GROUPED_BY_POINT.fullmatch(text):
                source.fail(
                    line,
                    f"'{text}' may be in thousands, as this file has decimal commas. Write "
                    f"{text.replace('.', '')}, or {text.replace('.', ',')}0 for the fraction.",
                )


def _amount(source: Source, line: int, text: str) -> float | None:
    if text.lower() in ("", "n/a", "na", "nan", "null"):
        return None
    try:
        amount = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        amount = inf
    if not 0 <= amount < inf:
        source.fail(line, f"'{text[:80]}' is no cost or duration. Write a number such as 1234.5.")
    return amount


def _outcome(
    source: Source, run_id: str, rows: list[int], lines: list[int], cells: list[str] | None
) -> Outcome | None:
    """Return a run's outcome, which may be on any or all of its rows."""
    found = None
    for word, row in {cells[row]: row for row in reversed(rows)}.items() if cells else ():
        outcome = source.outcome(lines[row], word, _ADVICE)
        if found and outcome and outcome != found:
            source.fail(
                lines[row],
                f"Run '{run_id}' is both {outcome} and {found}. Give it one outcome{_ADVICE}.",
            )
        found = found or outcome
    return found
