"""A lock for each conversation, so that a running handler is not mistaken for a crash."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore
from weakref import WeakValueDictionary

from waypost.application.workflows.scheduler import PATIENCE_SECONDS
from waypost.domain.core.errors import Refused

_floors: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()
_lock = Lock()


@contextmanager
def floor(run_id: str) -> Iterator[None]:
    with _lock:
        lock = _floors.setdefault(run_id, Semaphore())
    if not lock.acquire(timeout=PATIENCE_SECONDS):
        raise Refused(
            "Conversation busy",
            "An action of this conversation is still running. Nothing was changed. "
            "Send an empty list of commands in a while to see how it went.",
        )
    try:
        yield
    finally:
        lock.release()
