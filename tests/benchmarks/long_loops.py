"""Does a step cost more at item 9,000 of a `for_each` than at item 100? The target is no more.

Both runs have the same 10,000 items, and they take turns. Times are the processor's.
"""

from functools import partial
from tempfile import TemporaryDirectory
from time import process_time

import waypost
from tests.benchmarks.measuring import in_turns, ratio, show, spread
from tests.fixtures.project import Place

ITEMS, EARLY, LATE = 10_000, 100, 9_000
ROUNDS, BATCH = 15, 20
NOISE = 1.1
HEAD = "inputs: {files: {type: array}}\nsteps:\n  - id: each\n    for_each: inputs.files\n"
LOOPS = {
    "One step an item": HEAD + "    prompt: Review {{ item }}.",
    "Two steps an item": HEAD
    + "    steps: [{id: a, prompt: 'Read {{ item }}.'}, {id: b, prompt: Fix.}]",
}


class Run:
    def __init__(self, app, steps):
        self.app = app
        files = [f"file-{n}" for n in range(ITEMS)]
        self.ticket = app.playbooks.select("loop", inputs={"files": files}, begin=True).ticket
        self.take(steps)

    def take(self, steps):
        """Milliseconds a step."""
        began = process_time()
        for _ in range(steps):
            self.ticket = self.app.playbooks.next_step(ticket=self.ticket, note="Done.").ticket
        return 1000 * (process_time() - began) / steps


def cold(run, folder):
    """The first step of a program that has to load the run, and its next ones."""
    with waypost.open(folder) as run.app:
        return run.take(1), run.take(BATCH)


def compare(loop, steps_an_item):
    with TemporaryDirectory() as folder, Place(folder) as place:
        place.define("loop.yml", loop)
        app = place.open()
        early, late = partial(Run, app, EARLY * steps_an_item), Run(app, LATE * steps_an_item)
        hot = in_turns({EARLY: lambda: early().take(BATCH), LATE: lambda: late.take(BATCH)}, ROUNDS)
        loaded = in_turns(
            {EARLY: lambda: cold(early(), folder), LATE: lambda: cold(late, folder)}, ROUNDS // 2
        )
    first, later = ({at: [s[n] for s in samples] for at, samples in loaded.items()} for n in (0, 1))
    return {"In memory": hot, "The first after a restart": first, "The next ones": later}


def main():
    for steps_an_item, (title, loop) in enumerate(LOOPS.items(), 1):
        rows = []
        for name, ms in compare(loop, steps_an_item).items():
            growth = ratio(ms[LATE], ms[EARLY])
            times = [spread(ms[item], ",.2f") for item in (EARLY, LATE)]
            rows.append([name, *times, f"{growth:.2f}", "MISSED" * (growth > NOISE)])
        show(title, ["A step", f"Item {EARLY}, ms", f"Item {LATE:,}, ms", "Ratio", ""], rows)


if __name__ == "__main__":
    main()
