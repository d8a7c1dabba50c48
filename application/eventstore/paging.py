"""Reading a whole log in bounded memory, and saying how far the reading has come."""

from collections.abc import Callable, Iterator

from waypost.application.ports import Log, Row

PAGE = 1_000
"""Larger pages are no faster: their rows outlive the young generation of the collector."""

Progress = Callable[[float], None]
"""Is told the share of the work that is done."""


def unwatched(share: float) -> None:
    """The progress of work that nobody watches."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stretch of a longer job."""
    return lambda share: progress(start + share * (end - start))


def pages(
    log: Log, after: int = 0, until: int | None = None, progress: Progress = unwatched
) -> Iterator[list[Row]]:
    """The log in order, a page at a time, as far as it went when reading began."""
    until = log.head() if until is None else until
    while after < until and (rows := log.read(after, PAGE)):
        after = rows[-1][0]
        if page := (rows if after <= until else [row for row in rows if row[0] <= until]):
            yield page
        progress(min(after / until, 1.0))
