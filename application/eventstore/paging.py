"""Reading a whole log in bounded memory, and saying how far the reading has come."""

from collections.abc import Callable, Iterator

from waypost.application.eventstore.ports import Notification, Recorder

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
    log: Recorder, after: int = 0, until: int | None = None, progress: Progress = unwatched
) -> Iterator[list[Notification]]:
    """The log in order, a page at a time, as far as it went when reading began."""
    until = log.max_notification_id() if until is None else until
    while after < until and (rows := log.select_notifications(after + 1, PAGE, until)):
        after = rows[-1].id
        yield rows
        progress(after / until)
