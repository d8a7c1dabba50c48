"""A run's visits as bars in lanes. Long gaps are shortened, so that a night hides no work."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from waypost.projections.runs.timeline import Moment, Segment

LONGEST, LONGEST_WAIT, SHORTEST = 4, 1.5, 0.25
"""The limits on a gap's drawn length, as multiples of the usual gap."""


class Bar(NamedTuple):
    """One visit's bar. Positions are percentages. From `asked` to `right`, the visit was
    waiting."""

    segment: Segment
    left: float
    asked: float
    right: float


def lanes(segments: Sequence[Segment], by_instance: bool = False) -> list[list[Bar]]:
    """A lane for each instance, or else as few lanes as the visits that overlap need."""
    places, found = _places(segments), dict[object, list[Bar]]()
    for segment in segments:
        right = places[segment.ended, True] if segment.ended else 100.0
        left = places[segment.began, False]
        asked = places[segment.asked, False] if segment.asked else right
        lane: object = segment.instance
        if not by_instance:
            lane = next((n for n, bars in found.items() if bars[-1].right <= left), len(found))
        found.setdefault(lane, []).append(Bar(segment, left, asked, right))
    return list(found.values())


def _places(segments: Sequence[Segment]) -> dict[tuple[Moment, bool], float]:
    """Place each start and end, ordered by version since times may be equal or go backwards."""
    ends = {(segment.ended, True) for segment in segments if segment.ended}
    starts = {(moment, False) for s in segments for moment in (s.began, s.asked) if moment}
    waits = {(segment.asked, False) for segment in segments}
    edges = sorted(starts | ends, key=lambda edge: (edge[0].version, edge[1], edge[0].at))
    gaps = [max((b[0].at - a[0].at) / timedelta(seconds=1), 0) for a, b in pairwise(edges)]
    closing = [gap for gap, edge in zip(gaps, edges[1:], strict=True) if gap and edge[1]]
    usual = median(closing or [gap for gap in gaps if gap] or [1])
    widths = [
        min(max(gap / usual, SHORTEST * end[1]), LONGEST_WAIT if start in waits else LONGEST)
        for gap, (start, end) in zip(gaps, pairwise(edges), strict=True)
    ]
    whole = sum(widths) + any(not segment.ended for segment in segments) or 1
    offsets = accumulate(widths, initial=0.0)
    return {edge: 100 * offset / whole for edge, offset in zip(edges, offsets, strict=False)}
