"""Boxes and arrows, placed by graphlay's layered layout. A box holds its whole name."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import dist
from typing import NamedTuple
from unicodedata import east_asian_width

import graphlay

from waypost.application.wording import harmless, one_line

MAX_CELLS = 24
"""The width of one line of a name, in monospace characters."""

MAX_WIDTH = 1_100

_CELL, _SMALL_CELL, _LINE, _PADDING = 7.6, 6.1, 16, 10
_MARGIN, _CORNER = 6, 8
_SPACING = {"layer_gap": 30, "node_gap": 16, "dummy_gap": 16, "port_gap": 20, "stub": 11}
_WITH_LABELS = {"layer_gap": 48, "dummy_gap": 24, "port_gap": 32, "edge_label_margin": 6}
_SIDEWAYS = {"layer_gap": 90, "node_gap": 14, "dummy_gap": 16, "port_gap": 18, "stub": 11}

Point = tuple[float, float]
Size = tuple[float, float]


class Box(NamedTuple):
    key: str
    name: str
    facts: tuple[str, ...] = ()
    """Short lines under the name."""

    style: str = ""


class Arrow(NamedTuple):
    source: str
    target: str
    label: str = ""
    style: str = ""
    width: float = 1.5
    weight: int = 1
    """A heavier arrow is kept straighter."""


class PlacedBox(NamedTuple):
    box: Box
    x: float
    y: float
    width: float
    height: float
    lines: list[tuple[str, float]]
    facts: list[tuple[str, float]]
    """Like `lines`, each with the height of its middle."""


class PlacedArrow(NamedTuple):
    arrow: Arrow
    ends: tuple[int, int]
    curve: str
    head: str
    label: Point | None


class Drawing(NamedTuple):
    boxes: list[PlacedBox]
    arrows: list[PlacedArrow]
    left: float
    top: float
    width: float
    height: float


class _Edge(NamedTuple):
    upper: int
    lower: int
    weight: int
    label_width: int


class _Layout(NamedTuple):
    sizes: list[Size]
    centres: list[Point]
    routes: list[list[Point]]
    labels: list[Point | None]
    width: float


def draw(boxes: list[Box], arrows: list[Arrow]) -> Drawing:
    """Lay out a graph. Backward arrows are reversed for layout, so the boxes keep their order."""
    order = {box.key: n for n, box in enumerate(boxes)}
    names = [_wrapped(box.name) for box in boxes]
    sizes = _sizes(boxes, names)
    ends = [(order[arrow.source], order[arrow.target]) for arrow in arrows]
    edges = [
        _Edge(min(pair), max(pair), arrow.weight, 7 * len(arrow.label))
        for arrow, pair in zip(arrows, ends, strict=True)
    ]
    laid = _lay_out(tuple(sizes), tuple(edges))
    placed = [_box(*each) for each in zip(boxes, names, laid.sizes, laid.centres, strict=True)]
    drawn = [_arrow(*each) for each in zip(arrows, ends, laid.routes, laid.labels, strict=True)]
    points = [point for route in laid.routes for point in route]
    for box in placed:
        points += [(box.x, box.y), (box.x + box.width, box.y + box.height)]
    for edge, label in zip(edges, laid.labels, strict=True):
        if label and edge.label_width:
            points += [(label[0] + side * edge.label_width / 2, label[1]) for side in (-1, 1)]
    xs, ys = zip(*points, strict=True)
    left, top = min(xs) - _MARGIN, min(ys) - _MARGIN
    return Drawing(placed, drawn, left, top, max(xs) + _MARGIN - left, max(ys) + _MARGIN - top)


@lru_cache(maxsize=128)
def _lay_out(sizes: tuple[Size, ...], edges: tuple[_Edge, ...]) -> _Layout:
    """Lay out downward or, if one step leads to very many, with those in a column beside it."""
    spacing = _SPACING | (_WITH_LABELS if any(edge.label_width for edge in edges) else {})
    downward = _laid(sizes, edges, "topbottom", spacing)
    if downward.width <= MAX_WIDTH:
        return downward
    ports = Counter(end for edge in edges for end in edge[:2])
    tall = [(w, max(h, ports[n] * _SIDEWAYS["port_gap"])) for n, (w, h) in enumerate(sizes)]
    return min(downward, _laid(tall, edges, "leftright", _SIDEWAYS), key=lambda laid: laid.width)


def _laid(
    sizes: Sequence[Size], edges: Sequence[_Edge], direction: str, spacing: dict[str, int]
) -> _Layout:
    graph = graphlay.Graph()
    for width, height in sizes:
        graph.node(width=width, height=height)
    for edge in edges:
        size = {"width": edge.label_width, "height": 12} if edge.label_width else None
        graph.edge(edge.upper, edge.lower, weight=edge.weight, label_size=size)
    options = {"effort": "fast", "spacing": spacing, "direction": direction}
    laid = graphlay.layout(graph, preset="process_map", options=options)
    return _Layout(
        list(sizes),
        [_point(node["center"]) for node in laid.nodes],
        [[_point(point) for point in edge["points"]] for edge in laid.edges],
        [edge["label_anchor"] and _point(edge["label_anchor"]) for edge in laid.edges],
        laid.bounds["max"]["x"] - laid.bounds["min"]["x"],
    )


def _point(point: dict[str, float]) -> Point:
    return point["x"], point["y"]


def _cells(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)


def _wrapped(name: str) -> list[str]:
    """Break after a separator where there is one, and anywhere if there is none."""
    lines = [""]
    for word in re.findall(r"[^_. /-]*[_. /-]*", harmless(one_line(name, 400))):
        for part in [word] if _cells(word) <= MAX_CELLS else word:
            if _cells(lines[-1] + part) > MAX_CELLS:
                lines.append("")
            lines[-1] += part
    return lines


def _sizes(boxes: list[Box], names: list[list[str]]) -> list[Size]:
    """Size the boxes. All steps' boxes are as wide as the widest."""
    widths = [_cells(line) * _CELL for lines in names for line in lines]
    widths += [_cells(fact) * _SMALL_CELL for box in boxes for fact in box.facts]
    width = max(104, 8 * round((max(widths) + 2 * _PADDING) / 8))
    return [
        (width, (len(lines) + len(box.facts)) * _LINE + 12) if box.facts else (72, 24)
        for box, lines in zip(boxes, names, strict=True)
    ]


def _box(box: Box, name: list[str], size: Size, centre: Point) -> PlacedBox:
    texts = [*name, *box.facts]
    first = centre[1] - (len(texts) - 1) * _LINE / 2
    lines = [(text, first + n * _LINE) for n, text in enumerate(texts)]
    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    return PlacedBox(box, *corner, *size, lines[: len(name)], lines[len(name) :])


def _arrow(
    arrow: Arrow, ends: tuple[int, int], route: list[Point], label: Point | None
) -> PlacedArrow:
    *points, tip = route[::-1] if ends[0] > ends[1] else route
    size = 3 + arrow.width * 0.6
    base = _toward(tip, points[-1], size * 1.3)
    length = dist(tip, base) or 1
    across = (tip[1] - base[1]) / length * size, (base[0] - tip[0]) / length * size
    wings = [(base[0] + side * across[0], base[1] + side * across[1]) for side in (-1, 1)]
    head = f"M{_xy(tip)}L{_xy(wings[0])}L{_xy(wings[1])}z"
    return PlacedArrow(arrow, ends, _rounded([*points, base]), head, label)


def _rounded(points: list[Point]) -> str:
    curve = f"M{_xy(points[0])}"
    for (before, corner), (_, after) in pairwise(pairwise(points)):
        radius = min(_CORNER, dist(before, corner) / 2, dist(corner, after) / 2)
        way_in, way_out = _toward(corner, before, radius), _toward(corner, after, radius)
        curve += f"L{_xy(way_in)}Q{_xy(corner)} {_xy(way_out)}"
    return f"{curve}L{_xy(points[-1])}"


def _toward(start: Point, goal: Point, length: float) -> Point:
    share = min(length / (dist(start, goal) or 1), 1)
    return start[0] + (goal[0] - start[0]) * share, start[1] + (goal[1] - start[1]) * share


def _xy(point: Point) -> str:
    return f"{round(point[0], 1):g} {round(point[1], 1):g}"
