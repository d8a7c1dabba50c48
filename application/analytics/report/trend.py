"""Adherence over time, reduced to a readable number of points."""

from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from itertools import groupby
from math import ceil

from msgspec import Struct

from waypost.application.analytics.definition_stats import (
    DayStats,
    DefinitionStats,
    Rates,
    rates_of,
)
from waypost.projections.runs.summary import RunSummary
from waypost.projections.statistics.totals import Tally

MAX_POINTS = 45
MIN_DAYS = 4
MAX_RUNS = 90
"""How many of the latest runs a run-by-run trend shows."""


class Point(Rates, frozen=True):
    at: datetime
    until: datetime
    """The end of the point's last day, or the start of its last run."""

    place: int
    """How many days or runs after the first point."""


class Trend(Struct, frozen=True):
    unit: str
    """Whether the points stand for days or for runs. `size` is how many each point covers."""

    size: int
    points: list[Point]
    changes: list[tuple[datetime, int]]
    """When runs switched to another version, and that version's number."""


def trend(
    stats: DefinitionStats,
    changes: list[tuple[datetime, str]],
    latest: Callable[[int], list[RunSummary]],
) -> Trend:
    """Build the trend by day, or by run if the history covers too few days."""
    numbers = {version.digest: version.version for version in stats.by_version}
    edits = [(at, numbers[digest]) for at, digest in changes[1:] if digest in numbers]
    days = [day for day in stats.by_day if day.eligible]
    if len(days) >= MIN_DAYS:
        return Trend("day", *_by_day(days), edits)
    return Trend("run", *_by_run(latest(MAX_RUNS) if days else [], stats.runs), edits)


def _by_day(days: list[DayStats]) -> tuple[int, list[Point]]:
    first = days[0].day
    size = ceil(((days[-1].day - first).days + 1) / MAX_POINTS)
    size = 1 if size == 1 else ceil(size / 7) * 7  # whole weeks, so that weekends weigh the same
    points = []
    for place, some in groupby(days, lambda day: (day.day - first).days // size * size):
        tallies = [Tally(day.eligible, day.followed, day.done, day.skipped) for day in some]
        at = datetime.combine(first + timedelta(place), time(), UTC)
        points.append(_point(at, at + timedelta(size) - timedelta.resolution, place, tallies))
    return size, points


def _by_run(runs: list[RunSummary], total: int) -> tuple[int, list[Point]]:
    runs = runs[::-1]
    runs.sort(key=lambda run: run.started_at)
    size = ceil(len(runs) / MAX_POINTS) or 1
    points = []
    for place in range(0, len(runs), size):
        some, number = runs[place : place + size], max(total - len(runs), 0) + place
        if any(run.eligible for run in some):
            tallies = [Tally(r.eligible, r.followed, r.done, r.skipped) for r in some]
            points.append(_point(some[0].started_at, some[-1].started_at, number, tallies))
    return size, points


def _point(at: datetime, until: datetime, place: int, tallies: list[Tally]) -> Point:
    total = Tally(
        sum(tally.eligible for tally in tallies),
        sum(tally.followed for tally in tallies),
        sum(tally.done for tally in tallies),
        sum(tally.skipped for tally in tallies),
    )
    return Point(at, until, place, **rates_of(total))
