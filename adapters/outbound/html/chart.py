"""Layout of the adherence chart. Positions are percentages, so labels keep their size."""

from bisect import bisect_right
from typing import NamedTuple

from waypost.application.analytics.report.trend import Point, Trend

_INSET = 6
_ROOM_FOR_A_LABEL = 24
_ROOM_FOR_A_VERSION = 8


class Dot(NamedTuple):
    point: Point
    label: str
    x: float
    y: float
    low: float
    high: float
    skips: float


class Edit(NamedTuple):
    x: float
    version: int
    labelled: bool


class Chart(NamedTuple):
    dots: list[Dot]
    ticks: list[Dot]
    edits: list[Edit]


def chart(trend: Trend) -> Chart:
    dots = [_dot(trend, point) for point in trend.points]
    ticks = dots[:1]
    for dot in dots:
        if dot.x - ticks[-1].x >= _ROOM_FOR_A_LABEL:
            ticks.append(dot)
    return Chart(dots, ticks, _edits(trend, dots))


def _edits(trend: Trend, dots: list[Dot]) -> list[Edit]:
    """Place a marker before the first point that has a run of each new version."""
    starts, xs = [dot.point.at for dot in dots], [0.0, *(dot.x for dot in dots), 100.0]
    versions: dict[int, int] = {}
    for at, version in trend.changes:
        if place := bisect_right(starts, at):
            versions[place - (at <= dots[place - 1].point.until)] = version
    edits: list[Edit] = []
    labelled_at = 200.0
    for place, version in sorted(versions.items(), reverse=True):
        x = (xs[place] + xs[place + 1]) / 2
        edits.append(Edit(x, version, labelled_at - x >= _ROOM_FOR_A_VERSION))
        labelled_at = x if edits[-1].labelled else labelled_at
    return edits[::-1]


def _dot(trend: Trend, point: Point) -> Dot:
    first, span = trend.points[0].place, trend.points[-1].place - trend.points[0].place
    x = _INSET + (100 - 2 * _INSET) * ((point.place - first) / span if span else 0.5)
    label = f"{point.at.day} {point.at:%b}" if trend.unit == "day" else f"Run {point.place + 1:,}"
    if trend.unit == "day" and span > 300:
        label += f" {point.at:%y}"
    low, high = point.interval or (0, 1)
    return Dot(point, label, x, _y(point.adherence), _y(low), _y(high), _y(point.skip_rate))


def _y(share: float | None) -> float:
    return 100 - 100 * (share or 0)
