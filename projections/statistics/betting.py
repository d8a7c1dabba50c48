"""The difference between two arms' success rates, with an interval that may be read at any time.

Each run gives a score whose mean is the true difference. Bets against a candidate difference are
fair if it is the true one, so their capital reaches 20 with a chance of at most 1 in 20, however
often anyone looks (Ville's inequality).
"""

from collections import Counter
from math import exp, log
from typing import Literal

Verdict = Literal["better", "worse", "undecided"]

BETS = (0.025, 0.05, 0.1, 0.2, 0.3, -0.025, -0.05, -0.1, -0.2, -0.3)
_ENOUGH = log(20)
_DIGITS = 4
"""Scores are pooled at this precision, so that an interval costs little at any number of runs."""

MAX_FORESEEN = 100_000


class Betting:
    def __init__(self) -> None:
        self.runs = [0, 0]
        """The number of runs in the current arm, and in the variant."""
        self.successes = [0, 0]
        self._scores: Counter[float] = Counter()
        self._against_none = [0.0] * len(BETS)
        """The logarithm of each bet's capital, for a difference of 0."""

    def add(self, is_variant: bool, succeeded: bool) -> None:
        expected = (sum(self.successes) + 0.5) / (sum(self.runs) + 1)
        score = (2 if is_variant else -2) * (succeeded - expected)
        self.runs[is_variant] += 1
        self.successes[is_variant] += succeeded
        self._scores[round(score, _DIGITS)] += 1
        pairs = zip(self._against_none, BETS, strict=True)
        self._against_none = [capital + log(1 + bet * score) for capital, bet in pairs]

    @property
    def difference(self) -> float | None:
        if not all(self.runs):
            return None
        return self.successes[1] / self.runs[1] - self.successes[0] / self.runs[0]

    @property
    def verdict(self) -> Verdict:
        capitals = self._against_none
        if _log_of_mean(capitals) < _ENOUGH:
            return "undecided"
        return "better" if BETS[capitals.index(max(capitals))] > 0 else "worse"

    def interval(self) -> tuple[float, float]:
        """Return the confidence interval. Capital is convex in the difference, and at most 1 at the
        mean."""
        centre = min(max(self._mean(1), -1), 1)
        return self._edge(centre, -1), self._edge(centre, 1)

    def runs_needed(self) -> int | None:
        """Estimate how many more runs a verdict needs, if the difference so far is the true one."""
        mean, square = self._mean(1), self._mean(2)
        needed = [
            (_ENOUGH + log(len(BETS) / 2) - capital) / growth  # two bets do most of the winning
            for capital, bet in zip(self._against_none, BETS, strict=True)
            if (growth := bet * mean - bet**2 * square / 2) > 0
        ]
        fewest = max(min(needed, default=MAX_FORESEEN), 1)
        return int(float(f"{fewest:.2g}")) if fewest < MAX_FORESEEN and all(self.runs) else None

    def _mean(self, power: int) -> float:
        total: float = sum(score**power * times for score, times in self._scores.items())
        return total / max(sum(self.runs), 1)

    def _edge(self, inside: float, outside: float) -> float:
        if self._is_plausible(outside):
            return outside
        while abs(outside - inside) > 10 ** -(_DIGITS + 1):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if self._is_plausible(middle) else (inside, middle)
        return round(inside, _DIGITS)

    def _is_plausible(self, difference: float) -> bool:
        capitals = [
            sum(
                times * log(1 + bet * (score - difference)) for score, times in self._scores.items()
            )
            for bet in BETS
        ]
        return _log_of_mean(capitals) < _ENOUGH


def _log_of_mean(logs: list[float]) -> float:
    most = max(logs)
    return most + log(sum(exp(each - most) for each in logs) / len(logs))
