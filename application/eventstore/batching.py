"""A queue in which the first thread serves everyone who is waiting, so that work can be shared."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class BatchQueue(Generic[T]):
    """It has no thread and no delay of its own. A caller that is alone is served at once, and a
    batch is whatever arrived while the one before it was being served."""

    def __init__(self, serve: Callable[[list[T]], None]) -> None:
        self._serve = serve
        self._mutex = Lock()
        self._waiting: dict[T, Lock] = {}
        """Each item, oldest first, with the lock that its thread is blocked on."""

    def submit(self, item: T) -> None:
        """Return once `serve` has been given the item, in this thread or in another."""
        wake_up, batch = Lock(), [item]
        wake_up.acquire()
        try:
            with self._mutex:
                is_first = not self._waiting
                self._waiting[item] = wake_up
            if is_first or (wake_up.acquire() and item in self._waiting):
                batch = list(self._waiting)
                self._serve(batch)
        finally:
            self._remove(batch)

    def _remove(self, batch: list[T]) -> None:
        """The next batch is started first, so that its disk sync overlaps this one's replies."""
        with self._mutex:
            waiting = self._waiting
            was_first = next(iter(waiting), None) is batch[0]
            waiting.pop(batch[0], None)
            served = [waiting.pop(item) for item in batch[1:] if item in waiting]
            if was_first and waiting:
                next(iter(waiting.values())).release()
            for wake_up in served:
                wake_up.release()
