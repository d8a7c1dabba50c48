"""What a workflow's replies say about checks and gates, in bots and playbooks alike."""

from collections.abc import Sequence
from typing import Literal

from waypost.domain.events import ActionClosed, Event
from waypost.domain.workflow.state import Workflow

WaitingFor = Literal["approval", "verification"]


def waiting_for(run: Workflow) -> WaitingFor | None:
    return "approval" if run.waiting else "verification" if run.checking else None


def explain(run_id: str, run: Workflow) -> str | None:
    """Why the step cannot close yet, or what was decided while the agent was away."""
    if run.finished or not (run.visit.approval or run.visit.check):
        return None
    step, visit = run.in_hand.name, run.visit
    if run.waiting:
        why = f"'{step}' has failed too often" if visit.capped else f"'{step}' needs approval"
        return (
            f"{why}. Stop, and ask the person to run `waypost approve {run_id}` or "
            f"`waypost reject {run_id} --reason TEXT`. Never run these yourself. "
            "Once they have answered, make this call again (with a new request_id, if any)."
        )
    if run.checking:
        return f"Waypost is still checking '{step}'. Make this call again to get the result."
    if visit.approval == "rejected":
        return f"A person rejected '{step}': {visit.objection}"
    if visit.approval == "granted":
        return f"A person approved '{step}'."
    return f"The check of '{step}' has finished: {visit.check}."


def unverified(run: Workflow, events: Sequence[Event]) -> str:
    """A sentence for a step that closed although its check could not be run."""
    process = run.definition
    for event in events:
        if isinstance(event, ActionClosed) and event.result == "passed":
            verify = process.steps[process.positions[event.step]].verify
            if verify and event.evidence != "verified":
                return f"'{event.step}' is unverified: its command runs only with --allow-verify. "
    return ""
