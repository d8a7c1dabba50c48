"""A frame around each stage."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby
from typing import TypeVar

from waypost.adapters.outbound.mermaid.chart import Chart

T = TypeVar("T")


def by_stage(chart: Chart, steps: Iterable[T], stage_of: Callable[[T], str]) -> Iterator[T]:
    """Yield each step while its stage's frame is open."""
    for stage, inside in groupby(steps, stage_of):
        with chart.frame(stage) if stage else nullcontext():
            yield from inside
