"""Assigning each new run to an arm."""

import hmac

from waypost.application.eventstore.experiments import latest
from waypost.application.workspace import Workspace
from waypost.domain.core.events import Draw, ExperimentStarted
from waypost.domain.workflow.process import Process


def under_way(workspace: Workspace, playbook: str) -> ExperimentStarted | None:
    last = latest(workspace.log, playbook)
    return last.event if last and isinstance(last.event, ExperimentStarted) else None


def drawn(
    workspace: Workspace, playbook: str, run_id: str, request_id: str | None = None
) -> tuple[Process, Draw | None]:
    """A new run's playbook and arm. The seed is hidden, so a caller cannot predict the arm."""
    experiment = under_way(workspace, playbook)
    if not experiment or workspace.runs.started_by(request_id):
        return workspace.definition(playbook, "playbook", Process, request_id), None
    is_variant = hmac.digest(experiment.seed.encode(), run_id.encode(), "sha256")[0] & 1
    process = workspace.pinned.get(experiment.variant if is_variant else experiment.current)
    assert isinstance(process, Process)
    return process, Draw(experiment.number, "variant" if is_variant else "current")
