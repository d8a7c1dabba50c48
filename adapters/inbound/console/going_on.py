"""What a person who has answered or retried a run should do next."""

from waypost.adapters.bootstrap import App
from waypost.domain.workflow.state import Workflow


def what_follows(app: App, run_id: str) -> str:
    runs = app.workspace.runs
    run = runs.current(run_id := runs.resolve(run_id)).run
    if isinstance(run, Workflow) and (earlier := run.definition.refreshes):
        return f"To go on, run `waypost attest {earlier.run_id} --refresh` again."
    if run.finished:
        return "The run has ended."
    if isinstance(run, Workflow) and run.driven:
        return f"Unless its driver is waiting, go on with `waypost run --resume {run_id}`."
    return "Unless the agent is waiting, tell it to go on."
