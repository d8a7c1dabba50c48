"""CSV event logs: one action a row, with the rows of different runs in any mix."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf

from waypost.adapters.outbound.importers.columns import Header
from waypost.adapters.outbound.importers.source import Source
from waypost.adapters.outbound.importers.times import read_times
from waypost.application.guidance.past import PastRun
from waypost.domain.core.events import Cost
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.guided.commands import PastStep

_ADVICE = ", or leave the column out with --outcome-column none"
_FLOATED = re.compile(r"\d+\.0")
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?!\d{3}$)\d+")

_GROUPED_BY_POINT = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def read_event_log(source: Source, header: Header, text: Iterable[str]) -> list[PastRun]:
    lines, cells = _columns(source, text, header)
    steps = _steps(source, lines, cells)
    rows_of: dict[str, list[int]] = {}
    floated = all(map(_FLOATED.fullmatch, cells["run"]))  # as pandas writes whole numbers
    for row, run_id in enumerate(cells["run"]):
        rows_of.setdefault(run_id[:-2] if floated else run_id, []).append(row)
    order, times = read_times(source, lines, cells.get("timestamp", []))
    runs = []
    for run_id, rows in rows_of.items():
        first, outcome = lines[rows[0]], _outcome(source, run_id, rows, lines, cells.get("outcome"))
        if order:
            rows.sort(key=order.__getitem__)
        when = [times[row] for row in rows] if times else []
        runs.append(source.run(first, run_id, [steps[row] for row in rows], when, outcome))
    return runs


def _columns(
    source: Source, text: Iterable[str], header: Header
) -> tuple[list[int], dict[str, list[str]]]:
    """Each row's line, and the cells of the columns that matter."""
    lines: list[int] = []
    cells: dict[str, list[str]] = {role: [] for role in header.places}
    wanted = [(cells[role].append, place) for role, place in header.places.items()]
    lifecycle, unfinished = header.places.get("lifecycle"), 0
    for line, row in _rows(source, text, header):
        if lifecycle is not None and row[lifecycle].strip().lower() not in ("", "complete"):
            unfinished += 1
            continue
        lines.append(line)
        for keep, place in wanted:
            keep(row[place].strip())
        if header.clock is not None and cells["timestamp"][-1]:
            cells["timestamp"][-1] += f" {row[header.clock].strip()}".rstrip()
    if unfinished:
        source.warn(f"{unfinished:,} rows whose lifecycle is not 'complete' are left out.")
    for role in ("run", "action"):
        if "" in cells[role]:
            heading = header.cells[header.places[role]]
            source.fail(lines[cells[role].index("")], f"The '{heading}' cell is empty.")
    return lines, cells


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
    """Where decimals follow a comma, a point may set thousands apart."""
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
    """A run's outcome may stand on any of its rows, or on all."""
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
