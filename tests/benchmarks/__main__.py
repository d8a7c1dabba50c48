"""Run the benchmarks named, or all of them, each in a process of its own."""

import subprocess
import sys

ALL = [
    "steps", "many_agents", "fan_out",
    "released_steps", "long_loops", "serving", "http_clients", "hook", "reading",
    "importing", "large_imports", "dialogue_turns", "bridge", "routine_loops", "report",
    "growth", "trees", "verdicts", "driver", "console", "start_up",
]  # fmt: skip

for name in sys.argv[1:] or ALL:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
