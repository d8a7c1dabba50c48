"""What a hook call costs, beside a Python start that only imports eventsourcing and msgspec.

    uv run python -m tests.benchmarks.hook [--events 1000000] [--rounds 100]

Each call is a new process, as under Claude Code, and all cases take turns. The eventsourcing
package's root is empty, so the first baseline is in effect msgspec alone; the second also imports
the library's SQLite module, which is the least that a program using it needs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.measuring import in_turns, ratio, show, spread
from tests.fixtures.claude_code import payload, tool_use
from tests.fixtures.project import WAYPOST, Place
from waypost.application.hooks.session import AgentSession
from waypost.domain.core.observations import ToolUse

STEPS = 20
TOOLS = ["Read", "Grep", "Edit", "Bash", "Write"]
BASELINES = ["import eventsourcing, msgspec", "import eventsourcing.sqlite, msgspec"]


def fill(place, events):
    """Finished runs, then two sessions whose runs each hold a hundredth of the events."""
    place.define("work.json", {"steps": [{"id": f"s{n}", "prompt": "Do."} for n in range(STEPS)]})
    (place.folder / ".waypost/config.toml").write_text('mode = "enforce"\n')
    app = place.open()
    app.project.store.database.query("PRAGMA synchronous = OFF")  # only while filling
    while app.workspace.log.max_notification_id() < events:
        run_id = app.playbooks.select("work").run_id
        for position in range(STEPS + 1):
            app.playbooks.next_step(run_id, position)
    for name in ("busy", "brief"):
        run_id = app.playbooks.next_step(app.playbooks.select("work", "A task").run_id).run_id
        AgentSession(app.workspace, app.caller, name).join(run_id)
    for name, calls in (("busy", events // 100), ("free", events // 300 + 1)):
        for n in range(calls):
            AgentSession(app.workspace, app.caller, name).observe(ToolUse(TOOLS[n * n % 5]))
    place.close()


def cases(folder):
    shell = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
    return {
        "before a shell call": payload("PreToolUse", "busy", folder, **shell),
        "after a tool, on a run": tool_use("busy", folder),
        "after a tool, everyday": tool_use("free", folder),
        "session start": payload("SessionStart", "busy", folder, source="compact"),
        "stop, let through": payload("Stop", "free", folder, stop_hook_active=False),
        "stop, held": payload("Stop", "brief", folder, stop_hook_active=False),
        "stop, held, long run": payload("Stop", "busy", folder, stop_hook_active=False),
    }


def cost(line, sent, environment):
    start = time.perf_counter()
    done = subprocess.run(line, input=sent, capture_output=True, env=environment, check=True)
    assert not done.stderr, done.stderr
    return 1000 * (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--events", type=int, default=200_000, help="size of the large store")
    parser.add_argument("--rounds", type=int, default=60)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Both sides get cached bytecode, as an installed program has.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        for name in ("PYTHONDONTWRITEBYTECODE", "CLAUDE_PROJECT_DIR"):
            environment.pop(name, None)
        lines = {code: ([sys.executable, "-c", code], b"") for code in BASELINES}
        for events in (100, given.events):
            place = Place(Path(scratch, str(events)))
            fill(place, events)
            for name, sent in cases(place.folder).items():
                line = [WAYPOST, "hook", "--project", place.folder]
                lines[f"{events:,} events: {name}"] = (line, json.dumps(sent).encode())
        measures = {name: partial(cost, *line, environment) for name, line in lines.items()}
        taken = in_turns(measures, given.rounds)
    first, second = (taken[code] for code in BASELINES)
    show(
        f"Medians of {given.rounds}. The target is 1.5 times",
        ["Process", "ms", "Times the first", "Times the second"],
        [
            [name, spread(ms), f"{ratio(ms, first):.2f}", f"{ratio(ms, second):.2f}"]
            for name, ms in taken.items()
        ],
    )


if __name__ == "__main__":
    main()
