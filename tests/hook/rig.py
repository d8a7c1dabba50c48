"""Starting a run for a session, and reading back what the hook recorded."""

from tests.support import of_type


def begin(app, session=None, task="Login fails", **terms):
    run_id = app.playbooks.select("fix", task=task, **terms).run_id
    app.playbooks.next_step(run_id, 0)
    if session:
        session.takes_up(run_id)
    return run_id


def observed(place, run_id):
    return [(e.step, e.tool, e.failed) for e in of_type(place.events(run_id), "ToolObserved")]


def everyday(app):
    runs = app.runs.listing("everyday").runs
    steps = {run.task: of_type(events_of(app, run.run_id), "ActionClosed") for run in runs}
    return {task: [step.step for step in closed] for task, closed in steps.items()}


def events_of(app, run_id):
    """Replaying checks each hash."""
    return [record.event for record in app.workspace.runs.history(run_id)[1]]
