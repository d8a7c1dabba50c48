"""What the benchmarks of start-up share: a store of finished runs, and timing a whole process."""

import argparse
import os
import resource
import subprocess
import sys
import time

STEPS = 20


def options(description):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--events", type=int, default=200_000, help="size of the large store")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument(
        "--cpu", action="store_true", help="count processor time, for use on a busy machine"
    )
    return parser.parse_args()


def filled(place, events):
    """An open app whose store holds at least so many events, all of finished runs."""
    place.define("work.json", {"steps": [{"id": f"s{n}", "prompt": "Do."} for n in range(STEPS)]})
    app = place.open()
    app.project.store.database.query("PRAGMA synchronous = OFF")  # only while filling
    while app.workspace.log.max_notification_id() < events:
        run_id = app.playbooks.select("work", "Mend the login page").run_id
        for position in range(STEPS + 1):
            app.playbooks.next_step(run_id, position)
    return app


class Stopwatch:
    """Times a process in milliseconds. Each gets cached bytecode, as an installed program has."""

    def __init__(self, scratch, cpu):
        self.unit = "CPU ms" if cpu else "ms"
        self._clock = _processor_time_of_children if cpu else time.perf_counter
        self._environment = os.environ | {"PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        for name in ("PYTHONDONTWRITEBYTECODE", "CLAUDE_PROJECT_DIR"):
            self._environment.pop(name, None)

    def time(self, line, sent=b"", prints=""):
        """`prints` is a part of the output that shows that the work was done."""
        start = self._clock()
        done = subprocess.run(line, input=sent, capture_output=True, env=self._environment)
        taken = self._clock() - start
        assert not (done.returncode or done.stderr), done.stderr
        assert prints in done.stdout.decode(), done.stdout
        return 1000 * taken

    def importing(self, statement):
        """Time imports alone, without the collector or any cleanup, as brief commands run."""
        code = f"import gc, os; gc.disable(); {statement}; os._exit(0)"
        return self.time([sys.executable, "-c", code])


def _processor_time_of_children():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
