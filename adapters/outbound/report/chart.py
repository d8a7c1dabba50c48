"""Where the marks of the adherence chart go."""

from typing import NamedTuple

from waypost.application.analytics.definition_stats import VersionStats
from waypost.application.analytics.report.trend import Point, Trend

WIDTH, HEIGHT = 640, 230
LEFT, RIGHT, TOP, BOTTOM = 42, 632, 22, 202
_INSET = 22
_ROOM_FOR_A_LABEL = 78


class Dot(NamedTuple):
    point: Point
    label: str
    x: float
    y: float
    low: float
    high: float
    skips: float


class Chart(NamedTuple):
    dots: list[Dot]
    ticks: list[Dot]
    edits: list[tuple[float, int]]
    """Where a version began, and its number."""

    levels: dict[int, float]
    width: int = WIDTH
    height: int = HEIGHT
    left: int = LEFT
    right: int = RIGHT


def chart(trend: Trend, versions: list[VersionStats]) -> Chart:
    dots = [_dot(trend, point) for point in trend.points]
    ticks = dots[:1]
    for dot in dots:
        if dot.x - ticks[-1].x >= _ROOM_FOR_A_LABEL:
            ticks.append(dot)
    edits: list[tuple[float, int]] = []
    for version in reversed(versions[1:]):
        after = next((n for n, dot in enumerate(dots) if dot.point.at >= version.first_at), 0)
        x = (dots[after - 1].x + dots[after].x) / 2
        if after and all(abs(x - other) > 28 for other, _ in edits):
            edits.append((x, version.version))
    return Chart(dots, ticks, edits, {level: _y(level / 100) for level in range(0, 101, 25)})


def _dot(trend: Trend, point: Point) -> Dot:
    span = trend.points[-1].place
    x = LEFT + _INSET + (RIGHT - LEFT - 2 * _INSET) * (point.place / span if span else 0.5)
    label = f"{point.at.day} {point.at:%b}" if trend.unit == "day" else f"Run {point.place + 1:,}"
    if trend.unit == "day" and span > 300:
        label += f" {point.at:%y}"
    low, high = point.interval or (0, 1)
    return Dot(point, label, x, _y(point.adherence), _y(low), _y(high), _y(point.skip_rate))


def _y(share: float | None) -> float:
    return BOTTOM - (BOTTOM - TOP) * (share or 0)
