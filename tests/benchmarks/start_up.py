"""What `waypost runs` and `waypost approve` cost, beside a start that only imports libraries.

    uv run python -m tests.benchmarks.start_up [--events 1000000] [--rounds 100] [--cpu]

Each is a new process, timed from start to exit, and all cases take turns. `runs` prints its table.
`approve` finds the one run that waits, shows it, and records the approval. In a git repository it
also has git record the files and list what changed, so that is a case of its own.

The root of `rich` imports almost nothing, so there are two baselines. The target is set against
the literal one. The other also imports the two modules of `rich` that print a table. A third row
adds to the literal one only the store and the rules that decide an approval, which bound `approve`.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import waypost
from tests.benchmarks.measuring import in_turns, ratio, show, spread
from tests.benchmarks.processes import Stopwatch, filled, options
from tests.fixtures.project import WAYPOST, Place

LITERAL = "import click, rich, msgspec, eventsourcing.sqlite"
BASELINES = {
    "Literal baseline": LITERAL,
    "Baseline with rich's table": f"{LITERAL}, rich.console, rich.table",
}
RULES = f"{LITERAL}, waypost.adapters.project, waypost.domain.workflow.decide"
GATED = {"steps": [{"id": "ship", "prompt": "Ship it.", "approval": "required"}]}


def project(folder, events):
    with Place(folder) as place:
        place.define("gated.json", GATED)
        filled(place, events)
    return folder


def in_git(folder):
    (folder / ".waypost/.gitignore").write_text("events.db*\nparsed.cache\n")
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def approve(stopwatch, folder, prints):
    """Only the command is timed, and not the work that brings a run to its gate."""
    with waypost.open(folder) as app:
        run_id = app.playbooks.next_step(workflow_id="gated", current_step=0).run_id
        (folder / "work.txt").write_text(run_id)
        app.playbooks.next_step(run_id, 1)
    taken = stopwatch.time([WAYPOST, "approve", "--yes", "--project", folder], prints=prints)
    with waypost.open(folder) as app:
        assert app.playbooks.next_step(run_id, 1).status == "finished"
    return taken


def main():
    given = options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        stopwatch = Stopwatch(scratch, given.cpu)
        measures = {
            name: partial(stopwatch.time, [sys.executable, "-c", code])
            for name, code in BASELINES.items()
        }
        measures["Importing the store and the rules"] = partial(stopwatch.importing, RULES)
        for events in (100, given.events):
            folder = project(Path(scratch, str(events)), events)
            runs = [WAYPOST, "runs", "--project", folder]
            measures[f"{events:,} events: runs"] = partial(stopwatch.time, runs, prints="Status")
            measures[f"{events:,} events: approve"] = partial(approve, stopwatch, folder, "Ship it")
        folder = in_git(project(Path(scratch, "repository"), 100))
        measures["100 events: approve, in git"] = partial(approve, stopwatch, folder, "work.txt")
        taken = in_turns(measures, given.rounds)
    literal, with_table = (taken[name] for name in BASELINES)
    show(
        f"Medians of {given.rounds}. The target is 1.25 times the literal baseline",
        ["Process", stopwatch.unit, "Times the literal", "Times that with rich's table"],
        [
            [name, spread(ms), f"{ratio(ms, literal):.2f}", f"{ratio(ms, with_table):.2f}"]
            for name, ms in taken.items()
        ],
    )


if __name__ == "__main__":
    main()
