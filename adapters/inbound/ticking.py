"""Firing timers and sending notices while a server is up, whether or not anyone calls it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.diagnostics import logger
from waypost.domain.core.errors import WaypostError

TICK_SECONDS = 0.5


@contextmanager
def ticking(app: App) -> Iterator[None]:
    scheduler = app.project.scheduler

    def fire() -> list[str]:
        return [fault.message for fault in scheduler.tick(app.caller)]

    with _repeating(fire, "A timer or a command could not be seen to."), notifying(app):
        yield


@contextmanager
def notifying(app: App) -> Iterator[None]:
    """Send notices in the background, and once more on exit, as a driver exits as soon as it
    waits."""
    notices = app.project.notices if app.settings.notify and not app.caller.driven else None
    if notices and not notices.receivers:
        from waypost.adapters.outbound.notices.receiver import NOT_INSTALLED

        logger().warning("No notice will be sent.", cause=NOT_INSTALLED)
    if not (notices and notices.receivers):
        yield
        return
    try:
        with _repeating(notices.send_due, "A notice could not be sent."):
            yield
    finally:
        with suppress(WaypostError):
            notices.send_due(last_call=True)


@contextmanager
def _repeating(work: Callable[[], Iterable[str]], complaint: str) -> Iterator[None]:
    """Repeat some work in a thread. A lasting fault is logged only once."""
    stopped = Event()

    def repeat() -> None:
        reported: set[str] = set()
        while not stopped.wait(TICK_SECONDS):
            try:
                faults = set(work())
            except WaypostError as fault:
                faults = {fault.message}
            for message in faults - reported:
                logger().warning(complaint, cause=message)
            reported = faults

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(TICK_SECONDS)
