"""A summary of many durations in bounded space."""

from math import log2

from msgspec import field

from waypost.projections.tables import Row

_BUCKETS_PER_DOUBLING = 8


class Durations(Row):
    """Counts in buckets that grow by 9%, so a quantile is at most that far off."""

    count: int = 0
    total_ms: float = 0.0
    longest_ms: float = 0.0
    buckets: dict[int, int] = field(default_factory=dict)

    def add(self, ms: float, times: int = 1) -> None:
        """Add a duration. With `times=-1`, remove one."""
        if ms < 0:  # the clock stepped back
            ms = 0.0
        self.count += times
        self.total_ms += ms * times
        if ms > self.longest_ms:
            self.longest_ms = ms
        bucket = int(log2(ms + 1) * _BUCKETS_PER_DOUBLING)
        self.buckets[bucket] = self.buckets.get(bucket, 0) + times

    def quantile(self, share: float) -> float | None:
        seen = 0
        for bucket in sorted(self.buckets):
            seen += self.buckets[bucket]
            if seen and seen >= share * self.count:
                upper: float = 2 ** ((bucket + 1) / _BUCKETS_PER_DOUBLING) - 1
                return round(min(upper, self.longest_ms), 1)
        return None
