"""90% credible intervals for a share."""

from math import asin, pi, sin, sqrt

Interval = tuple[float, float]

_HALF_Z = 0.8225


def around(share: float, weight: float) -> Interval:
    """Approximate the posterior of a share that rests on `weight` observations.

    On the arcsine scale a Beta posterior is close to normal, with a spread that depends on the
    weight alone. That needs no special functions and costs under a microsecond.
    """
    angle, spread = asin(sqrt(min(share, 1.0))), _HALF_Z / sqrt(weight)
    return sin(max(angle - spread, 0.0)) ** 2, sin(min(angle + spread, pi / 2)) ** 2


def of_rate(hits: int, trials: int) -> Interval | None:
    """The interval of a rate under Jeffreys' prior, reaching 0 or 1 where the rate does."""
    if not trials:
        return None
    low, high = around((hits + 0.5) / (trials + 1), trials + 1)
    return 0.0 if hits == 0 else round(low, 4), 1.0 if hits == trials else round(high, 4)


def rate(hits: int, trials: int) -> float | None:
    return hits / trials if trials else None


def clearly_below(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether one rate's whole interval lies under another's. Each is hits and trials."""
    low, high = of_rate(*first), of_rate(*second)
    return low is not None and high is not None and low[1] < high[0]
