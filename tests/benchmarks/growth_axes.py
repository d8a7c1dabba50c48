"""Projects that are large in one way each. `python -m` this with an axis, a size and a folder.

It prints the definition and the run to point commands at, and the log's last position.
"""

import json
import sys

from tests.fixtures.catalogs import REPAIR
from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import Place
from tests.fixtures.stores import multiply
from waypost.adapters.bootstrap import App
from waypost.application.audit.service import rebuild
from waypost.application.caller import Caller


def text(size, n):
    return f"{n} " + "word " * (size // 5)


def finished(app, name="book", task="", note="", context=()):
    walk = Walk(app, name, task=task, available_context=context)
    for position in range(4):
        walk.to(position, note=note if position == 1 else "")
    app.runs.finish(walk.id, "success")


def copies(place, app, runs, make):
    sample = place.open(store=place.folder / "sample.db")
    make(sample)
    events = sample.workspace.log.max_notification_id() - 1
    multiply(sample.workspace.log, app.workspace.log, runs * events)
    rebuild(app.workspace)


def finished_runs(place, app, size):
    copies(place, app, size, finished)


def open_runs(place, app, size):
    copies(place, app, size, lambda sample: Walk(sample).to(0))


def note_bytes(place, app, size):
    for n in range(200):
        finished(app, note=text(size, n))


def task_bytes(place, app, size):
    for n in range(200):
        Walk(app, task=text(size, n))


def context_names(place, app, size):
    for n in range(200):
        Walk(app, available_context=[f"name-{n}-{k}" for k in range(size)])


def skip_reason_bytes(place, app, size):
    define(place, *[step(f"s{n}", required=False) for n in range(10)])
    for n in range(20):
        walk = Walk(app)
        walk.to(0)
        for _ in range(10):
            walk.skip(text(size, n))


def steps_in_a_run(place, app, size):
    walk = Walk(app)
    for n in range(size):
        walk.to(n % 2, note="Done.")


def steps_in_a_playbook(place, app, size):
    define(place, *[f"s{n}" for n in range(size)])
    Walk(app).through(*range(size))


def definitions(place, app, size):
    for n in range(size):
        define(place, "a", "b", "c", name=f"book-{n}")
    for n in range(size):
        Walk(app, f"book-{n}").to(0)


def actors(place, app, size):
    for n in range(size):
        Walk(App(app.project, Caller(f"actor-{n}", "mcp"))).to(0)


def action_names(place, app, size):
    place.define("repair.json", REPAIR)
    for run in range(size // 50):
        run_id = app.guidance.start("repair", "A wheel").run_id
        for n in range(50):
            app.guidance.report(run_id, f"action_{run}_{n}", is_done=n == 49)
    return "repair"


if __name__ == "__main__":
    axis, size, folder = sys.argv[1:]
    with Place(folder) as place:
        define(place, "a", "b", "c")
        app = place.open()
        finished(app), finished(app)
        name = globals()[axis](place, app, int(size)) or "book"
        latest = app.runs.listing(name).runs[0].run_id
        print(json.dumps([name, latest, app.workspace.log.max_notification_id()]))
