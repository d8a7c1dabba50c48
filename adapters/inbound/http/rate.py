"""How often each caller may call."""

from collections.abc import Callable
from time import monotonic


class RateLimit:
    """A token bucket for each name, holding one second's calls. Use it from one event loop only."""

    def __init__(self, per_second: int, clock: Callable[[], float] = monotonic) -> None:
        self.per_second = per_second
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}
        self._swept = clock()

    def has_room(self, name: str) -> bool:
        return self._left(name, self._clock()) >= 1

    def allows(self, name: str) -> bool:
        """Count a call, if there is room for it."""
        now = self._clock()
        if now - self._swept > 1:  # a bucket is full after a second, and then needs no entry
            self._buckets = {n: kept for n, kept in self._buckets.items() if now - kept[1] < 1}
            self._swept = now
        left = self._left(name, now)
        self._buckets[name] = (left - (left >= 1), now)
        return left >= 1

    def _left(self, name: str, now: float) -> float:
        left, then = self._buckets.get(name, (self.per_second, now))
        return min(self.per_second, left + (now - then) * self.per_second)
