"""Does a turn cost more late in a conversation? The target is at most twice as much.

Two conversations in one store repeat a payment of five turns, with handlers. One is at its
tenth turn and the other at its thousandth, and they are timed alternately, disk syncs included.
"""

from itertools import count
from statistics import mean
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import in_turns, ratio, show, spread, timed
from tests.fixtures.dialogues import TILL, YES, Talk, give, start
from tests.fixtures.project import Place

ROUNDS = 15
PAYMENT = [start("pay"), give("payee", "Ada"), give("amount", 20), YES, give("memo", "Lunch")]


def main():
    with TemporaryDirectory() as folder, Place(folder) as place:
        place.define("till.yml", TILL)
        app, names = place.open(), map(str, count())

        def aged(turns):
            talk = Talk(app, next(names)).with_handlers()
            for n in range(turns):
                talk(PAYMENT[n % len(PAYMENT)])
            return talk

        def next_five(talk):
            return 1000 * mean(timed(talk, command) for command in PAYMENT)

        old = aged(995)
        samples = in_turns(
            {"6 to 10": lambda: next_five(aged(5)), "from 1,000": lambda: next_five(old)}, ROUNDS
        )
        cold = 1000 * timed(Talk(place.open(), old.name))
    growth = ratio(samples["from 1,000"], samples["6 to 10"])
    rows = [[turns, spread(ms, ".2f")] for turns, ms in samples.items()]
    show("A dialogue turn, early and late", ["Turns", "ms a turn"], rows)
    print(f"  Late over early: {growth:.2f}. Target of 2: {'met' if growth <= 2 else 'MISSED'}.")
    print(f"  Folding the long conversation in a new process, once: {cold:.0f} ms.")


if __name__ == "__main__":
    main()
