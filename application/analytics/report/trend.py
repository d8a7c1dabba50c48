"""Adherence over time, in as many points as a reader can take in."""

from datetime import UTC, datetime, time, timedelta
from itertools import groupby
from math import ceil

from msgspec import Struct

from waypost.application.analytics.definition_stats import DayStats, Rates, rates_of
from waypost.projections.runs.summary import RunSummary
from waypost.projections.statistics.totals import Tally

MAX_POINTS = 45
MIN_DAYS = 4


class Point(Rates, frozen=True):
    at: datetime
    place: int
    """How many days or runs after the first point."""


class Trend(Struct, frozen=True):
    unit: str
    """Whether the points stand for days or for runs. `size` says how many each."""

    size: int
    points: list[Point]


def trend(days: list[DayStats], runs: list[RunSummary]) -> Trend:
    """A history too short for a calendar is told run by run."""
    days = [day for day in days if day.eligible]
    return _by_day(days) if len(days) >= MIN_DAYS else _by_run(runs)


def _by_day(days: list[DayStats]) -> Trend:
    first = days[0].day
    size = ceil(((days[-1].day - first).days + 1) / MAX_POINTS)
    size = 1 if size == 1 else ceil(size / 7) * 7  # whole weeks, so that weekends weigh the same
    points = []
    for place, some in groupby(days, lambda day: (day.day - first).days // size * size):
        tallies = [Tally(day.eligible, day.followed, day.done, day.skipped) for day in some]
        points.append(
            _point(datetime.combine(first + timedelta(place), time(), UTC), place, tallies)
        )
    return Trend("day", size, points)


def _by_run(runs: list[RunSummary]) -> Trend:
    runs = sorted((run for run in runs if run.eligible), key=lambda r: (r.started_at, r.run_id))
    size = ceil(len(runs) / MAX_POINTS) or 1
    points = []
    for place in range(0, len(runs), size):
        some = runs[place : place + size]
        tallies = [Tally(r.eligible, r.followed, r.done, r.skipped) for r in some]
        points.append(_point(some[0].started_at, place, tallies))
    return Trend("run", size, points)


def _point(at: datetime, place: int, tallies: list[Tally]) -> Point:
    total = Tally(
        sum(tally.eligible for tally in tallies),
        sum(tally.followed for tally in tallies),
        sum(tally.done for tally in tallies),
        sum(tally.skipped for tally in tallies),
    )
    return Point(at, place, **rates_of(total))
