"""The required steps that are left for an agent to do, found by replaying the run."""

from waypost.application.eventstore import streams
from waypost.application.eventstore.aggregate import project
from waypost.application.workspace import Workspace
from waypost.domain.workflow.flow.skipping import forecast
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow


def steps_left(workspace: Workspace, run_id: str) -> list[str]:
    """List the steps. There are none while the run waits for a person, a timer or other agents."""
    aggregate = project(workspace.pinned, None, streams.read(workspace.log, run_id))
    run = aggregate and aggregate.state
    if not isinstance(run, Workflow) or run.finished or run.unconfirmed:
        return []
    if run.active and all(map(_is_out_of_reach, run.visits())):
        return []
    return [step.name for step, skip, _ in forecast(run) if step.required and not skip]


def _is_out_of_reach(visit: Visit) -> bool:
    return not visit.decided and bool(visit.waiting or visit.holder or visit.instance.step.waits)
