"""Memory over 10,000 passes of a looping routine, against the simulation as a process.

Resident memory is read with `ps`, so this needs POSIX.
"""

import gc
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from tests.benchmarks.measuring import show
from tests.fixtures.project import Place
from tests.fixtures.routines import simulating

ROUTINE = """
steps: [{action: QUERY_INVENTORY}]
loop: {enabled: true, stop_conditions: [inventory_full]}
"""


def resident_mb():
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) / 1_024


def main(passes):
    rows, done = [], 0

    def sample(_):
        nonlocal done
        done += 1
        if done % (passes // 10) == 0:
            gc.collect()
            rows.append((done, resident_mb(), sys.getallocatedblocks()))

    with TemporaryDirectory() as folder, Place(Path(folder, "project")) as place:
        place.define("loop.yml", ROUTINE)
        game = Path(folder, "game")
        with simulating(game, "--poll-ms", 1):
            routines = place.open(bridge=str(game)).routines
            wall, cpu = perf_counter(), process_time()
            report = routines.execute_routine("loop", max_loops=passes, on_progress=sample)
            wall, cpu = perf_counter() - wall, process_time() - cpu
    assert (report.success, report.loops_completed, report.errors) == (True, passes, [])
    show(
        f"{passes:,} passes of {wall / passes * 1e3:.1f} ms ({cpu / passes * 1e3:.1f} ms of CPU)",
        ["Passes", "Resident MB", "Python blocks"],
        [(f"{n:,}", f"{mb:.1f}", f"{blocks:,}") for n, mb, blocks in rows],
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
