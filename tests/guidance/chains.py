"""Simulated runs whose true probabilities are known, to check the priors' intervals against."""

from functools import cache
from random import Random

from waypost.domain.core.definition import Outline
from waypost.domain.core.vocabulary import END
from waypost.projections.priors.backoff import Model
from waypost.projections.priors.projection import Priors, Trail

NO_OUTLINE = Outline({}, {})
KINDS = [(order, size, spread) for order in (1, 2) for size in (5, 12) for spread in (0.2, 1.0)]
"""How far back a chain looks, its number of steps, and the concentration of its Dirichlet."""


def learned(runs):
    priors = Priors()
    model = priors.models["chain"] = Model()
    for run in runs:
        trail = Trail("chain")
        for step in run:
            model.learn(trail.recent, step)
            trail.extend(step, step)
    return priors


def coverage(kind, runs, seed, tests=10):
    """How many of the top three steps' intervals held the truth, and how many there were."""
    order, size, spread = kind
    random, steps = Random(f"{kind}{runs}{seed}"), [f"s{n}" for n in range(size)]

    @cache
    def truth(*_context):
        weights = [random.gammavariate(spread, 1) for _ in steps]
        return {s: 0.9 * w / sum(weights) for s, w in zip(steps, weights, strict=True)} | {END: 0.1}

    def sample():
        run = []
        while END not in run[-1:]:
            chances = truth(*run[-order:])
            run += random.choices(list(chances), list(chances.values()))
        return run

    priors, held = learned(sample() for _ in range(runs)), []
    for _ in range(tests):
        run, trail = sample(), Trail("chain")
        for n, step in enumerate(run):
            for prior in priors.next_on(trail, NO_OUTLINE, 3):
                low, high = prior.interval
                held.append(low <= truth(*run[:n][-order:])[prior.action] <= high)
            trail.extend(step, step)
    return sum(held), len(held)
