"""An arc diagram: steps in one column, jumps ahead on the right, ways back on the left.

A layered layout turns into a tangle once every step can follow every other. In one column no
label can collide, and each step lines up with its row of figures.
"""

from collections import Counter
from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

from waypost.application.analytics.report.routes import Path, Routes
from waypost.domain.core.vocabulary import END, START

WIDTH = 560
NODE_WIDTH = 250
NEAR = 14
"""About how many rows the eye can follow a line across."""

MAX_NEAR = 18
MAX_FAR = 6
MAX_PER_STEP = 10
_MARGIN = (WIDTH - NODE_WIDTH) / 2


Spot = tuple[int, int]


class Shape(NamedTuple):
    curve: str
    arrow: str
    spots: tuple[Spot, Spot]
    """Where a count can go: near the start, and near the end."""


class Line(NamedTuple):
    path: Path
    rows: tuple[int, int]
    shape: Shape
    width: float
    label: Spot
    major: bool
    """Drawn from the start. The others appear when one of their steps is pointed at."""

    labelled: bool


class Graph(NamedTuple):
    nodes: list[str]
    lines: list[Line]
    repeats: dict[str, Path]
    endings: dict[str, int]
    """How many runs ended after each step, where that would be too many lines."""

    planned: bool
    row: int
    node_height: int
    width: int = WIDTH
    node_width: int = NODE_WIDTH


def graph(routes: Routes) -> Graph:
    nodes = [START, *routes.steps, END]
    row, node_height = (52, 30) if len(nodes) <= NEAR else (42, 24)
    planned = any(path.intended for path in routes.paths)
    repeats = {path.source: path for path in routes.paths if path.source == path.target}
    endings = {path.source: path.taken for path in routes.paths if path.target == END}
    crowded = len(nodes) > NEAR and len(endings) > MAX_FAR
    drawing = Graph(nodes, [], repeats, endings if crowded else {}, planned, row, node_height)
    busiest = max([1, *(path.taken for path in routes.paths if path.source != path.target)])
    traffic: Counter[str] = Counter()
    for path in routes.paths:
        traffic.update({path.source: path.taken, path.target: path.taken})
    labels: list[Spot] = []
    for path, rows, major in _chosen(drawing, routes.paths):
        span = rows[1] - rows[0]
        width = 1 + 5 * sqrt(path.taken / busiest)
        shape = (_straight if span == 1 else _arc)(drawing, *rows, width)
        # Arcs crowd together at a busy step, so a count goes near the quieter end.
        label = shape.spots[traffic[path.source] >= traffic[path.target]]
        clear = all(abs(label[0] - x) > 30 or abs(label[1] - y) > 12 for x, y in labels)
        labelled = major and clear
        labels += [label] if labelled and path.taken else []
        drawing.lines.append(Line(path, rows, shape, width, label, major, labelled))
    drawing.lines.reverse()  # the busiest are painted last, on top
    return drawing


def _chosen(drawing: Graph, paths: list[Path]) -> Iterator[tuple[Path, tuple[int, int], bool]]:
    """Each step's busiest paths, with their rows and whether to draw them from the start."""
    met: Counter[str] = Counter()
    ways: Counter[tuple[str, str]] = Counter()
    room = {True: MAX_FAR, False: MAX_NEAR}
    for path in paths:
        rows = drawing.nodes.index(path.source), drawing.nodes.index(path.target)
        span = rows[1] - rows[0]
        met.update(ends := (path.source, path.target))
        if span == 1:
            yield path, rows, True
        elif span and min(met[name] for name in ends) <= MAX_PER_STEP:
            far = abs(span) > NEAR
            listed = path.target == END and bool(drawing.endings)
            noticeable = path.intended or path.taken * 200 >= paths[0].taken
            major = noticeable and not listed and room[far] > 0
            room[far] -= major
            # Where there is space, no step is left without a way in and a way out.
            first = not ways[path.source, "out"] or not ways[path.target, "in"]
            major = major or (first and not listed and len(drawing.nodes) <= 2 * NEAR)
            yield path, rows, major
        if span:
            ways.update([(path.source, "out"), (path.target, "in")])


def _straight(drawing: Graph, start: int, end: int, width: float) -> Shape:
    x, head = WIDTH / 2, 3 + width * 0.7
    top = (start + 0.5) * drawing.row + drawing.node_height / 2
    tip = (end + 0.5) * drawing.row - drawing.node_height / 2
    arrow = f"M{x:g} {tip:g}l{-head:.1f} {-head:.1f}h{2 * head:.1f}z"
    spot = (round(x + 14), round((top + tip) / 2))
    return Shape(f"M{x:g} {top:g}V{tip - head + 0.5:.1f}", arrow, (spot, spot))


def _arc(drawing: Graph, start: int, end: int, width: float) -> Shape:
    """Half an ellipse. It leaves and arrives off centre, so that the two never share a spot."""
    side = 1 if end > start else -1
    x, head = WIDTH / 2 + side * NODE_WIDTH / 2, 3 + width * 0.7
    nudge = side * drawing.node_height / 5
    leave, arrive = (start + 0.5) * drawing.row + nudge, (end + 0.5) * drawing.row - nudge
    reach = 8 + (_MARGIN - 42) * (abs(end - start) / max(len(drawing.nodes) - 1, 7)) ** 0.6
    bend, half = x + side * (head + 1), abs(arrive - leave) / 2
    curve = (
        f"M{x:g} {leave:g}H{bend:.1f}A{reach:.1f} {half:g} 0 0 1 {bend:.1f} {arrive:g}h{-2 * side}"
    )
    arrow = f"M{x:g} {arrive:g}l{side * head:.1f} {-head:.1f}v{2 * head:.1f}z"
    along = half if half < drawing.row * (1.5 if len(drawing.nodes) <= NEAR else 0.5) else 8
    out = round(bend + side * max(reach * sqrt(1 - (1 - along / half) ** 2), 18))
    spots = (out, round(leave + side * along)), (out, round(arrive - side * along))
    return Shape(curve, arrow, spots)
