"""A quick version of `tests.benchmarks verdicts`."""

from math import prod
from random import Random
from statistics import median

import pytest

from tests.fixtures.trials import EQUAL, Laboratory, rates
from waypost.projections.statistics.betting import Betting


def test_equal_arms_seldom_get_a_verdict(place):
    laboratory, random = Laboratory(place), Random(1)
    verdicts = [
        laboratory.trial(world, 120, random)[0] for world in EQUAL.values() for _ in range(5)
    ]
    assert verdicts.count("undecided") >= 0.95 * len(verdicts)


@pytest.mark.parametrize(
    ("current", "variant", "verdict", "about"), [(0.25, 1, "better", 27), (0.8, 0.5, "worse", 88)]
)
def test_a_real_difference_is_found_in_about_the_stated_number_of_runs(
    place, current, variant, verdict, about
):
    laboratory, random = Laboratory(place), Random(2)
    found = [laboratory.trial(rates(current, variant), 600, random) for _ in range(9)]
    assert {each for each, _ in found} == {verdict}
    assert 0.6 * about < median(runs for _, runs in found) < 1.5 * about


def test_the_interval_is_where_the_capital_is_under_twenty():
    random, betting, scores, successes = Random(3), Betting(), [], 0
    bets = [sign * size for sign in (1, -1) for size in (0.025, 0.05, 0.1, 0.2, 0.3)]
    for before in range(300):
        side = random.choice([1, -1])
        succeeded = random.random() < 0.6 + 0.1 * side
        scores.append(2 * side * (succeeded - (successes + 0.5) / (before + 1)))
        successes += succeeded
        betting.add(side == 1, succeeded)
        if before % 60 == 5:
            plausible = [
                d / 200
                for d in range(-200, 201)
                if sum(prod(1 + b * (x - d / 200) for x in scores) for b in bets) / 10 < 20
            ]
            assert betting.interval() == pytest.approx((plausible[0], plausible[-1]), abs=0.0051)
            assert (betting.verdict == "undecided") == (0 in plausible)
