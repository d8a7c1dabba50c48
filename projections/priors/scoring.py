"""Scoring how well a model predicts runs: each step, including the first, and the end."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from math import log2
from typing import NamedTuple, Protocol

from msgspec import Struct

from waypost.domain.core.vocabulary import END, START, Result, as_context
from waypost.projections.priors.projection import Trail

BANDS = 5
Path = list[tuple[str, Result]]


class Guess(Protocol):
    @property
    def action(self) -> str: ...

    @property
    def probability(self) -> float: ...


Predict = Callable[[Trail, Sequence[str] | None], Sequence[Guess]]
"""Returns the three likeliest next steps, or the probabilities of the steps named."""


class Band(Struct, frozen=True):
    """The top predictions whose probability was in one range, and how often they were right."""

    low: float
    high: float
    predictions: int
    expected: float
    observed: float


class Score(Struct, frozen=True):
    predictions: int
    log_loss_bits: float
    top1: float
    top3: float
    calibration_error: float
    """The gap between `expected` and `observed`, averaged over predictions."""

    calibration: list[Band]


class _Chance(NamedTuple):
    action: str
    probability: float


def score(definition: str, paths: Iterable[Path], predict: Predict) -> Score:
    bits, in_three = 0.0, 0
    firsts: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    for path in paths:
        trail = Trail(definition)
        for step, result in (*path, _THE_END):
            best = predict(trail, None)
            hit = [guess for guess in best if guess.action == step]
            bits -= log2((hit or predict(trail, [step]))[0].probability)
            in_three += bool(hit)
            first: Guess = best[0] if best else _Chance(START, 0.0)
            band = min(int(first.probability * BANDS), BANDS - 1)
            firsts[band].append((first.probability, first.action == step))
            trail.extend(step, as_context(step, result))
    bands = [_band(band, firsts[band]) for band in sorted(firsts)]
    n = sum(band.predictions for band in bands)
    return Score(
        n,
        bits / n,
        sum(right for guesses in firsts.values() for _, right in guesses) / n,
        in_three / n,
        sum(band.predictions * abs(band.expected - band.observed) for band in bands) / n,
        bands,
    )


def first_order(runs: Iterable[tuple[Path, bool]], alphabet: Collection[str]) -> Predict:
    """Build a baseline from add-half counts of what followed the last step.

    Each run comes with whether it has finished.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for path, finished in runs:
        last = START
        for step, result in (*path, _THE_END) if finished else path:
            counts[last][step] += 1
            last = as_context(step, result)
    totals = Counter({last: seen.total() for last, seen in counts.items()})
    fillers = sorted(alphabet)[:3]

    @cache
    def likeliest(last: str) -> list[str]:
        return sorted({*counts[last], *fillers}, key=lambda step: (-counts[last][step], step))[:3]

    def predict(trail: Trail, among: Sequence[str] | None) -> list[_Chance]:
        last = trail.recent[-1]
        total = totals[last] + len(alphabet) / 2
        return [_Chance(s, (counts[last][s] + 0.5) / total) for s in among or likeliest(last)]

    return predict


_THE_END: tuple[str, Result] = (END, "passed")


def _band(band: int, guesses: list[tuple[float, bool]]) -> Band:
    expected, observed = (sum(column) / len(guesses) for column in zip(*guesses, strict=True))
    return Band(band / BANDS, (band + 1) / BANDS, len(guesses), expected, observed)
