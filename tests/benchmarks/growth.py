"""Each command's processor time and peak memory, at a usual size and at ten times that.

    uv run python -m tests.benchmarks.growth [AXIS...]

Every job is a whole process, start-up included. This one imports nothing large, since a child's
peak counts its parent's memory. It needs Linux, where that peak is in kilobytes.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import show

USUAL = {
    "finished_runs": 2_000,
    "open_runs": 4_000,
    "note_bytes": 90_000,
    "task_bytes": 90_000,
    "context_names": 500,
    "skip_reason_bytes": 90_000,
    "steps_in_a_run": 2_000,
    "steps_in_a_playbook": 500,
    "definitions": 50,
    "actors": 200,
    "action_names": 500,
}
MOST_MB = 512
MOST_GROWTH = 12
"""Ten times the job may take ten times as long, and a little more for noise."""

AGENT = """
import waypost
with waypost.open(".") as app:
    for _ in range(10):
        app.playbooks.next_step(app.playbooks.select("book").run_id, 0)
    app.runs.status()
"""


def jobs(name, run_id, position):
    commands = {
        "runs": "runs --json",
        "stats": "stats --json",
        "priors": f"priors {name} --json",
        "evaluate": f"evaluate {name} --json",
        "log": "log --json",
        "log RUN": f"log {run_id}",
        "replay": f"replay {run_id} --json",
        "check": "check",
        "diff": "diff --mode enforce --json",
        "report": "report report.html",
        "audit": "audit",
        "audit --rebuild": "audit --rebuild",
        "export": "export all",
        "export --since": f"export new --since {position - 3}",
        "backup": "backup copy.db",
        "restore": "restore copy.db --store restored.db",
    }
    lines = {job: ["-m", "waypost", *line.split()] for job, line in commands.items()}
    return {"10 starts, a status": ["-c", AGENT]} | lines


def measure(arguments, folder):
    with (Path(folder) / "errors").open("w+") as errors:
        child = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        complaint = errors.read()
    is_a_finding = "diff" in arguments and child.returncode == 1 and not complaint
    assert not child.returncode or is_a_finding, (arguments, complaint)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def at_size(axis, size):
    with TemporaryDirectory() as folder:
        build = ["-m", "tests.benchmarks.growth_axes", axis, str(size), folder]
        built = json.loads(subprocess.check_output([sys.executable, *build]))
        return {job: measure(arguments, folder) for job, arguments in jobs(*built).items()}


for axis in sys.argv[1:] or USUAL:
    usual, large = at_size(axis, USUAL[axis]), at_size(axis, 10 * USUAL[axis])
    rows = [
        (
            job,
            f"{usual[job][0]:.2f} s, {usual[job][1]:.0f} MB",
            f"{seconds:.2f} s, {peak:.0f} MB",
            "MISSED" * (peak > MOST_MB or seconds > MOST_GROWTH * usual[job][0]),
        )
        for job, (seconds, peak) in large.items()
    ]
    show(axis, ["Job", f"{USUAL[axis]:,}", f"{10 * USUAL[axis]:,}", ""], rows)
    sys.stdout.flush()
