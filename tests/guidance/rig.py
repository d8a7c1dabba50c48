"""A small catalog, and ways to fill a project with its history."""

from waypost.adapters.outbound.importers.reading import read_history
from waypost.adapters.outbound.importers.source import Options
from waypost.application.guidance.importing import import_runs

REPAIR = {
    "name": "repair",
    "action_types": [
        {"name": "inspect", "suggested_next": ["adjust", "test_ride"], "tools": ["lamp"]},
        {"name": "adjust", "suggested_next": ["adjust", "test_ride"]},
        {"name": "test_ride", "suggested_next": ["adjust", "done"]},
        {"name": "done"},
    ],
}
WALK = ["inspect", "adjust", "adjust", "adjust", "order_part", "test_ride", "done"]


def read(path, content=None, dates=None, **columns):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_history([path], Options(columns, dates))[0]


def actions(runs):
    return {run.source: [step.action for step in run.steps] for run in runs}


def log_of(runs, outcome=""):
    rows = [f"{run},{step},{outcome}" for run, steps in runs.items() for step in steps.split()]
    return "\n".join(["run_id,action,outcome", *rows])


def bring(app, runs, name="repair", outcome=""):
    past = read(app.project.folder / "past.csv", log_of(runs, outcome))
    return import_runs(app.workspace, app.caller, name, past)


def walk(app, steps, **options):
    run_id = app.guidance.start("repair", "A wobbly wheel", **options).run_id
    return [app.guidance.report(run_id, step) for step in steps]
