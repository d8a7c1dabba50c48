"""How often each caller may call."""

from collections.abc import Callable
from time import monotonic


class RateLimit:
    """A token bucket for each name, which holds one second's calls. For one event loop."""

    def __init__(self, per_second: int, clock: Callable[[], float] = monotonic) -> None:
        self.per_second = per_second
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def allows(self, name: str) -> bool:
        now = self._clock()
        left, then = self._buckets.get(name, (self.per_second, now))
        left = min(self.per_second, left + (now - then) * self.per_second)
        allowed = left >= 1
        self._buckets[name] = (left - allowed, now)
        return allowed
