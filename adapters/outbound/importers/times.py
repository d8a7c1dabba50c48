"""Parsing a column of times in any common format. A time with no zone is taken as UTC."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NoReturn

from waypost.adapters.outbound.importers.source import Source

_EPOCH = datetime.fromtimestamp(0, UTC)
_NUMBER = re.compile(r"\d{1,19}([.,]\d+)?")
_COMPACT = re.compile(r"(19|20)\d{10}(\d\d)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?\d{2,4}")
_LEAST_UNIX_TIME = 1e8
_SERIAL_OF_EPOCH = 25_569
_NO_DATE = datetime(4, 1, 1)  # noqa: DTZ001 - only its year matters, as a mark


def read_times(
    source: Source, lines: Sequence[int], cells: Sequence[str]
) -> tuple[Sequence[float] | Sequence[datetime], Sequence[datetime]]:
    """Return the rows' sort keys and their times. Both are empty unless every row has a time."""
    if not all(cells):
        if any(cells):
            line = lines[cells.index("")]
            source.warn(f"Line {line} has no time, so all rows are taken in the file's order.")
        return (), ()
    if all(map(_NUMBER.fullmatch, cells)) and not all(map(_COMPACT.fullmatch, cells)):
        numbers = [int(c) if c.isdigit() else float(c.replace(",", ".")) for c in cells]
        return numbers, _numbered(numbers)
    with suppress(ValueError, OverflowError):
        times = [in_utc(datetime.fromisoformat(cell)) for cell in cells]
        return times, times
    day_first = _is_day_first(source, lines, cells)
    times = [_spelled(source, *row, day_first) for row in zip(lines, cells, strict=True)]
    dated = [time.year > _NO_DATE.year for time in times]
    if any(dated) and not all(dated):
        row = dated.index(False)
        _refuse(source, lines[row], cells[row], "the other rows have a whole date")
    return times, times if all(dated) else ()


def moment(source: Source, line: int, value: object) -> datetime | None:
    """One time in a JSON record."""
    if value in (None, "", 0):
        return None
    with suppress(ValueError, OverflowError):
        if not _NUMBER.fullmatch(str(value)):
            return in_utc(datetime.fromisoformat(str(value)))
        return from_unix(float(str(value)))
    raise source.error(line, f"'{str(value)[:80]}' is no time. Write it as 2025-03-31T14:05:00Z.")


def milliseconds(start: datetime | None, end: datetime | None) -> float | None:
    return max(0.0, (end - start).total_seconds() * 1e3) if start and end else None


def from_unix(number: float) -> datetime:
    """Convert a Unix time, detecting milliseconds, microseconds or nanoseconds from its size."""
    while number >= _LEAST_UNIX_TIME * 1000:
        number /= 1000
    return _EPOCH + timedelta(seconds=number)


def _numbered(numbers: Sequence[float]) -> Sequence[datetime]:
    """Convert Unix times, or a spreadsheet's days since 1900. Other numbers give only an order."""
    if min(numbers, default=0) >= _LEAST_UNIX_TIME:
        return [from_unix(number) for number in numbers]
    if all(32_000 < days < 73_000 for days in numbers) and any(days % 1 for days in numbers):
        return [from_unix(round((days - _SERIAL_OF_EPOCH) * 86_400)) for days in numbers]
    return ()


def in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _is_day_first(source: Source, lines: Sequence[int], cells: Sequence[str]) -> bool:
    """Whether the day comes first. One date such as 25/12/2024 decides it, as do dots."""
    if source.options.dates:
        return source.options.dates == "day-first"
    unsure = None
    for line, cell in zip(lines, cells, strict=True):
        if found := _DAY_AND_MONTH.search(cell):
            first, second = int(found[1]), int(found[3])
            if first > 12 or second > 12 or found[2] == ".":
                return second <= 12
            unsure = unsure or ((line, cell) if first != second else None)
    if unsure:
        source.fail(
            unsure[0],
            f"'{unsure[1]}' could be day first or month first. "
            "Say which with --dates day-first or --dates month-first.",
        )
    return False


def _spelled(source: Source, line: int, cell: str, day_first: bool) -> datetime:
    from dateutil.parser import parse

    found = _DAY_AND_MONTH.search(cell)
    try:
        if found and int(found[3 if day_first else 1]) > 12:
            raise ValueError(f"the other dates are {'day' if day_first else 'month'} first")
        dayfirst = day_first and bool(found)
        return in_utc(parse(cell[:100], default=_NO_DATE, dayfirst=dayfirst, tzinfos=_zone))
    except (ValueError, ArithmeticError) as error:
        _refuse(source, line, cell, str(error).partition(":")[0])


def _refuse(source: Source, line: int, cell: str, why: str) -> NoReturn:
    source.fail(
        line,
        f"'{cell[:80]}' is no time ({why}). Write it as 2025-03-31T14:05:00Z, "
        "or keep the file's order with --timestamp-column none.",
    )


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(f"{name} names more than one zone; give an offset")
    return offset
