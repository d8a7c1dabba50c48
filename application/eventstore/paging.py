"""Reading a whole log in bounded memory, with progress reports."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate, chain

from waypost.application.eventstore.ports import Notification, Recorder

PAGE = 1_000
"""Larger pages are no faster, since their rows outlive the garbage collector's young generation."""

PAGE_BYTES = 2_000_000
"""A page also ends with the event that takes it past this size."""

Progress = Callable[[float], None]
"""Called with the share of the work that is done."""


def unwatched(share: float) -> None:
    """Ignore progress."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Scale the progress of one part of a longer job."""
    return lambda share: progress(start + share * (end - start))


def pages(
    log: Recorder, after: int = 0, until: int | None = None, progress: Progress = unwatched
) -> Iterator[list[Notification]]:
    """The log in order, a page at a time, as far as it went when reading began."""
    until = log.max_notification_id() if until is None else until
    for rows, _ in following(log, after, until):
        yield rows
        progress(rows[-1].id / until)


def following(
    log: Recorder, after: int, until: int | None = None
) -> Iterator[tuple[list[Notification], bool]]:
    """The pages past a position, each with whether it is full, so that more may follow."""
    while sizes := log.sizes_in_log(after, until, PAGE):
        count, is_full = _fitting(sizes)
        if rows := log.select_notifications(after + 1, count):
            yield rows, is_full
        if not (rows and is_full):
            return
        after = rows[-1].id


def run_pages(
    log: Recorder, run_id: str, after: int | None = None, until: int | None = None
) -> Iterator[list[Notification]]:
    """One run's events between two versions, a page at a time."""
    while sizes := log.sizes_in_run(run_id, after, until, PAGE):
        count, is_full = _fitting(sizes)
        if rows := log.select_events(run_id, gt=after, lte=until, limit=count):
            yield rows
        if not (rows and is_full) or (after is not None and rows[-1].originator_version <= after):
            return
        after = rows[-1].originator_version


def run_rows(
    log: Recorder, run_id: str, after: int | None = None, until: int | None = None
) -> Iterator[Notification]:
    return chain.from_iterable(run_pages(log, run_id, after, until))


def _fitting(sizes: list[int]) -> tuple[int, bool]:
    """How many of these events make a page, and whether they fill it."""
    if sum(sizes) < PAGE_BYTES:
        return len(sizes), len(sizes) == PAGE
    return bisect_left(list(accumulate(sizes)), PAGE_BYTES) + 1, True
