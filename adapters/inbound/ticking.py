"""Firing timers while a server is up, whether or not anyone calls it."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.diagnostics import logger
from waypost.domain.core.errors import WaypostError

TICK_SECONDS = 0.5


@contextmanager
def ticking(app: App) -> Iterator[None]:
    stopped, scheduler = Event(), app.project.scheduler

    def tick() -> None:
        reported: set[str] = set()
        while not stopped.wait(TICK_SECONDS):
            try:
                faults = {fault.message for fault in scheduler.tick(app.caller)}
            except WaypostError as fault:
                faults = {fault.message}
            for message in faults - reported:
                logger().warning("A timer or a command could not be seen to.", cause=message)
            reported = faults

    thread = Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(TICK_SECONDS)
