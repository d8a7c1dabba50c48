"""A queue in which the first waiting thread processes everyone's items as one batch."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class BatchQueue(Generic[T]):
    """Batches concurrent work, with no thread or delay of its own.

    A lone caller is served at once. A batch is whatever arrived while the previous batch was being
    served.
    """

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
        """Release a batch. The next one is started first, so its disk sync overlaps this one's
        replies."""
        with self._mutex:
            waiting = self._waiting
            was_first = next(iter(waiting), None) is batch[0]
            waiting.pop(batch[0], None)
            served = [waiting.pop(item) for item in batch[1:] if item in waiting]
            if was_first and waiting:
                next(iter(waiting.values())).release()
            for wake_up in served:
                wake_up.release()
