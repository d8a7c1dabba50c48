"""A plain playbook step in this checkout, beside the same step in other revisions.

    uv run python -m tests.benchmarks.released_steps [REVISION...]

The default is the latest release. Each revision runs in several processes, since one process may
be a few percent luckier than another in its memory layout, and all of them take turns.
"""

import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import in_turns, ratio, show
from tests.promises.released import COMMITS, Release, unpack

PROCESSES, ROUNDS = 4, 40
THIS = "This checkout"

WORKER = """
import json, pathlib, sys, tempfile, time
import waypost
from tests.benchmarks.measuring import PLAYBOOK, STEPS, walk

RUNS = 10  # which holds one save of the projections
with tempfile.TemporaryDirectory() as folder:
    (definitions := pathlib.Path(folder, ".waypost", "definitions")).mkdir(parents=True)
    (definitions / "bench.json").write_text(json.dumps(PLAYBOOK))
    with waypost.open(folder) as app:
        for _ in sys.stdin:
            before = time.process_time(), time.perf_counter()
            for _ in range(RUNS):
                walk(app)
            after = time.process_time(), time.perf_counter()
            print(*((b - a) * 1e6 / (RUNS * STEPS) for a, b in zip(before, after)), flush=True)
"""


def start(stack, env):
    command, pipe = [*Release.python, "-c", WORKER], subprocess.PIPE
    return stack.enter_context(
        subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True)
    )


def batch(worker):
    """Microseconds a step: of the processor, and of the clock."""
    print(file=worker.stdin, flush=True)
    return tuple(map(float, worker.stdout.readline().split()))


def main(revisions):
    with TemporaryDirectory() as folder, ExitStack() as stack:
        programs = {name: unpack(name, Path(folder, str(n))) for n, name in enumerate(revisions)}
        programs[THIS] = Release(Path(folder, "nothing"))  # which leaves the installed package
        workers = {
            (name, n): partial(batch, start(stack, program.env))
            for n in range(PROCESSES)
            for name, program in programs.items()
        }
        samples = in_turns(workers, ROUNDS)

    def rounds(name, clock):
        together = zip(*(samples[name, n] for n in range(PROCESSES)), strict=True)
        return [mean(sample[clock] for sample in each) for each in together]

    rows = []
    for before, name in zip([None, *programs], programs, strict=False):
        rows.append([name])
        for clock in (0, 1):
            own = rounds(name, clock)
            beside = f"{ratio(own, rounds(before, clock)):.3f}" if before else ""
            rows[-1] += [f"{median(own):.0f}", beside]
    headings = [
        "Revision",
        "Processor, µs",
        "Over the row above",
        "Clock, µs",
        "Over the row above",
    ]
    show("A plain playbook step", headings, rows)


if __name__ == "__main__":
    main(sys.argv[1:] or list(COMMITS)[-1:])
