"""Colouring timelines by step, when colouring by evidence would make all visits look alike."""

from collections import Counter

from waypost.projections.runs.timeline import Segment

COLOURS = 8
"""The number of colours in figures.css. Rarer steps share a grey."""

MAX_NAMED = 12
"""A timeline with more visits than this has no room for their names."""


def tints(kind: str, timelines: list[list[Segment]]) -> dict[str, int]:
    """A colour for each of the commonest steps, or none if the timelines read well without."""
    visits = [visit for timeline in timelines for visit in timeline]
    crowded = any(len(timeline) > MAX_NAMED for timeline in timelines)
    done = {visit.how for visit in visits} & {"claimed", "observed", "verified"}
    if kind != "catalog" or not crowded or len(done) != 1:
        return {}
    commonest = Counter(visit.step for visit in visits).most_common(COLOURS)
    return {step: n for n, (step, _) in enumerate(commonest, 1)}
