"""The peak memory of `waypost import`, for files with the same steps and ever longer messages."""

import json
import os
import subprocess
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.benchmarks.measuring import show
from tests.fixtures.project import WAYPOST, Place
from tests.fixtures.sessions import SECRET, claude, sh, span

CASES = [(10_000, 10_000), (10_000, 100_000), (100_000, 10_000)]
"""Steps, and the bytes of each one's result."""


def transcripts(steps, text):
    for n in range(steps // 100):
        yield claude(f"s{n}", [sh("pytest")] * 100).replace(SECRET, text)


def spans(steps, text):
    yield '{"resourceSpans": [{"scopeSpans": [{"spans": ['
    for n in range(steps):
        each = span("execute_tool a", str(n), n, trace=str(n // 100), result=text)
        yield "," * bool(n) + json.dumps(each)
    yield "]}]}]}"


def rows(steps, text):
    yield "run,action,time,result\n"
    yield from (f"{n // 100},a,{1_750_000_000 + n},{text}\n" for n in range(steps))


def measure(write, steps, size):
    with TemporaryDirectory() as folder, Place(folder) as place:
        file = place.folder / "history"
        with file.open("w") as out:
            out.writelines(write(steps, "x" * size))
        began, command = perf_counter(), [WAYPOST, "import", file, "--name", "n"]
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
        assert not status
        megabytes = (f"{file.stat().st_size / 1e6:,.0f}", f"{used.ru_maxrss / 1e3:,.0f}")
        return [write.__name__, f"{steps:,}", *megabytes, f"{perf_counter() - began:.0f}"]


def main():
    found = [measure(write, *case) for write in (transcripts, spans, rows) for case in CASES]
    show("Large imports", ["", "Steps", "File, MB", "Peak memory, MB", "Seconds"], found)


if __name__ == "__main__":
    main()
