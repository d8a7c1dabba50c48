"""How often an experiment reaches a verdict, looking after every run.

uv run python -m tests.benchmarks.verdicts [--trials 600] [--runs 3000] [--method-only]

Through the real use cases the defaults take some hours. `--method-only` leaves the store out, and
with it the worlds in which outcomes are slow or lost.
"""

import argparse
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from tests.fixtures.project import Place
from tests.fixtures.trials import EQUAL, Laboratory, rates
from waypost.projections.statistics.betting import Betting

WORLDS = {f"Equal, {name}": world for name, world in EQUAL.items()} | {
    f"{current:.0%} and {variant:.0%}": rates(current, variant)
    for current, variant in ((0.25, 1), (0.5, 0.8), (0.6, 0.7))
}


def through_use_cases(world, most_runs, random):
    with TemporaryDirectory() as folder, Place(folder) as place:
        return Laboratory(place).trial(world, most_runs, random)


def by_the_method(world, most_runs, random):
    betting = Betting()
    for n in range(1, most_runs + 1):
        is_variant = random.random() < 0.5
        betting.add(is_variant, random.random() < world.rate(is_variant, n))
        if betting.verdict != "undecided":
            break
    return betting.verdict, n


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--trials", type=int, default=600)
    parser.add_argument("--runs", type=int, default=3_000)
    parser.add_argument("--method-only", action="store_true")
    given = parser.parse_args()
    trial = by_the_method if given.method_only else through_use_cases
    for name, world in WORLDS.items():
        if given.method_only and (world.delay(True, False) or world.lost):
            continue
        found = [trial(world, given.runs, Random(f"{name} {n}")) for n in range(given.trials)]
        reached = [runs for verdict, runs in found if verdict != "undecided"]
        wrong = sum(verdict == "worse" for verdict, _ in found)
        after = f"after a median of {median(reached):,.0f} runs" if reached else ""
        print(
            f"{name}: {len(reached)} of {len(found)} verdicts ({wrong} worse) {after}", flush=True
        )


if __name__ == "__main__":
    main()
