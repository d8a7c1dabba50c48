"""An arc diagram: steps in one column, jumps ahead on the right, ways back on the left.

A layered layout turns into a tangle once every step can follow every other. In one column no
label can collide, and each step lines up with its row of figures.
"""

from collections import Counter
from math import sqrt
from typing import NamedTuple

from waypost.application.report.routes import Path, Routes
from waypost.domain.vocabulary import END, START

WIDTH = 560
NODE_WIDTH = 250
MOST_DRAWN = 28
MOST_LABELLED = 14
MOST_PER_STEP = 10
_MARGIN = (WIDTH - NODE_WIDTH) / 2


class Line(NamedTuple):
    path: Path
    rows: tuple[int, int]
    curve: str
    arrow: str
    width: float
    label: tuple[float, float]
    major: bool
    """Drawn from the start. The others appear when one of their steps is pointed at."""

    labelled: bool


class Graph(NamedTuple):
    nodes: list[str]
    lines: list[Line]
    repeats: dict[str, Path]
    planned: bool
    """Whether anything is intended at all. If not, no path is off the plan."""

    row: int
    node_height: int
    width: int = WIDTH
    node_width: int = NODE_WIDTH


def graph(routes: Routes) -> Graph:
    nodes = [START, *routes.steps, END]
    row, node_height = (52, 30) if len(nodes) <= 14 else (42, 24)
    planned = any(path.intended for path in routes.paths)
    repeats = {path.source: path for path in routes.paths if path.source == path.target}
    drawing = Graph(nodes, [], repeats, planned, row, node_height)
    paths = [path for path in routes.paths if path.source != path.target]
    busiest = max([1, *(path.taken for path in paths)])
    met: Counter[str] = Counter()
    arcs = 0
    labels: list[tuple[float, float]] = []
    for path in paths:
        rows = nodes.index(path.source), nodes.index(path.target)
        straight = rows[1] - rows[0] == 1
        met.update(ends := (path.source, path.target))
        if not straight and min(met[name] for name in ends) > MOST_PER_STEP:
            continue
        arcs += not straight
        noticeable = path.intended or path.taken * 200 >= busiest
        major = straight or (noticeable and arcs <= MOST_DRAWN) or min(met[n] for n in ends) == 1
        width = 1 + 5 * sqrt(path.taken / busiest)
        curve, arrow, label = (_straight if straight else _arc)(drawing, *rows, width)
        clear = all(abs(label[0] - x) > 40 or abs(label[1] - y) > 15 for x, y in labels)
        labelled = major and clear and (straight or arcs <= MOST_LABELLED)
        labels += [label] if labelled and path.taken else []
        drawing.lines.append(Line(path, rows, curve, arrow, width, label, major, labelled))
    drawing.lines.reverse()  # the busiest are painted last, on top
    return drawing


def _straight(
    drawing: Graph, start: int, end: int, width: float
) -> tuple[str, str, tuple[float, float]]:
    x, head = WIDTH / 2, 3 + width * 0.7
    top = (start + 0.5) * drawing.row + drawing.node_height / 2
    tip = (end + 0.5) * drawing.row - drawing.node_height / 2
    arrow = f"M{x:g} {tip:g}l{-head:.1f} {-head:.1f}h{2 * head:.1f}z"
    return f"M{x:g} {top:g}V{tip - head + 0.5:.1f}", arrow, (x + 14, (top + tip) / 2)


def _arc(
    drawing: Graph, start: int, end: int, width: float
) -> tuple[str, str, tuple[float, float]]:
    """Half an ellipse. It leaves and arrives off centre, so that the two never share a spot."""
    side = 1 if end > start else -1
    x, head = WIDTH / 2 + side * NODE_WIDTH / 2, 3 + width * 0.7
    nudge = side * drawing.node_height / 5
    leave, arrive = (start + 0.5) * drawing.row + nudge, (end + 0.5) * drawing.row - nudge
    reach = 8 + (_MARGIN - 42) * sqrt(abs(end - start) / max(len(drawing.nodes) - 1, 7))
    bend = x + side * (head + 1)
    curve = (
        f"M{x:g} {leave:g}H{bend:.1f}A{reach:.1f} {abs(arrive - leave) / 2:g} 0 0 1 "
        f"{bend:.1f} {arrive:g}h{-2 * side}"
    )
    arrow = f"M{x:g} {arrive:g}l{side * head:.1f} {-head:.1f}v{2 * head:.1f}z"
    return curve, arrow, (bend + side * reach, (leave + arrive) / 2)
