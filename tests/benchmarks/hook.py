"""What a hook call costs, beside a Python start that only imports eventsourcing and msgspec.

    uv run python -m tests.benchmarks.hook [--events 1000000] [--rounds 100] [--cpu]

Each call is a new process, as under Claude Code, and all cases take turns. The eventsourcing
package's root is empty, so the first baseline is in effect msgspec alone; the second also imports
the library's SQLite module, which is the least that a program using it needs. A third
row imports the libraries that a hook needs, and none of waypost, to show how much room is left.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.measuring import in_turns, ratio, show, spread
from tests.benchmarks.processes import Stopwatch, filled, options
from tests.fixtures.claude_code import payload, tool_use
from tests.fixtures.project import WAYPOST, Place
from waypost.application.hooks.session import AgentSession
from waypost.domain.core.observations import ToolUse

TOOLS = ["Read", "Grep", "Edit", "Bash", "Write"]
BASELINES = ["import eventsourcing, msgspec", "import eventsourcing.sqlite, msgspec"]
LIBRARIES = "import msgspec, sqlite3, hashlib, zlib, pathlib, tomllib, threading, getpass"


def fill(place, events):
    """Finished runs, then two sessions whose runs each hold a hundredth of the events."""
    (place.folder / ".waypost/config.toml").write_text('mode = "enforce"\n')
    app = filled(place, events)
    for name in ("busy", "brief"):
        run_id = app.playbooks.next_step(app.playbooks.select("work", "A task").run_id).run_id
        AgentSession(app.workspace, app.caller, name).join(run_id)
    for name, calls in (("busy", events // 100), ("free", events // 300 + 1)):
        for n in range(calls):
            AgentSession(app.workspace, app.caller, name).observe(ToolUse(TOOLS[n * n % 5]))
    place.close()


def cases(folder):
    """Each event, with a part of the answer that it must get."""
    shell = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
    return {
        "before a shell call": (payload("PreToolUse", "busy", folder, **shell), ""),
        "after a tool, on a run": (tool_use("busy", folder), ""),
        "after a tool, everyday": (tool_use("free", folder), ""),
        "session start": (payload("SessionStart", "busy", folder, source="compact"), "A task"),
        "stop, let through": (payload("Stop", "free", folder), ""),
        "stop, held": (payload("Stop", "brief", folder), "steps remain"),
        "stop, held, long run": (payload("Stop", "busy", folder), "steps remain"),
    }


def main():
    given = options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        stopwatch = Stopwatch(scratch, given.cpu)
        measures = {
            code: partial(stopwatch.time, [sys.executable, "-c", code]) for code in BASELINES
        }
        measures["The hook's libraries alone"] = partial(stopwatch.importing, LIBRARIES)
        for events in (100, given.events):
            place = Place(Path(scratch, str(events)))
            fill(place, events)
            line = [WAYPOST, "hook", "--project", place.folder]
            for name, (event, answer) in cases(place.folder).items():
                measure = partial(stopwatch.time, line, json.dumps(event).encode(), answer)
                measures[f"{events:,} events: {name}"] = measure
        taken = in_turns(measures, given.rounds)
    first, second = (taken[code] for code in BASELINES)
    show(
        f"Medians of {given.rounds}. The target is 1.5 times",
        ["Process", stopwatch.unit, "Times the first", "Times the second"],
        [
            [name, spread(ms), f"{ratio(ms, first):.2f}", f"{ratio(ms, second):.2f}"]
            for name, ms in taken.items()
        ],
    )


if __name__ == "__main__":
    main()
