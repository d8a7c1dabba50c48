"""What a workflow's replies say about checks and gates, in bots and playbooks alike."""

from collections.abc import Sequence
from typing import Literal

from waypost.application.wording import in_quotes
from waypost.domain.core.events import ActionClosed, Event
from waypost.domain.workflow.state import Workflow

WaitingFor = Literal["approval", "verification"]


def waiting_for(run: Workflow) -> WaitingFor | None:
    return "approval" if run.waiting else "verification" if run.checking else None


def explain(run_id: str, run: Workflow, closing_tool: str = "") -> str | None:
    """Why the step cannot close yet, or what was decided meanwhile, and the call that goes on.

    A bot names its closing tool. A playbook's step is closed by asking for the next position.
    """
    if run.finished or not (run.visit.approval or run.visit.check):
        return None
    step, visit = run.current_step.name, run.visit
    close = closing_tool or f"get_next_step with current_step {run.position + 1}"
    if run.waiting:
        why = f"'{step}' has failed too often" if visit.capped else f"'{step}' needs approval"
        return (
            f"{why}. Stop, and ask the person to run `waypost approve {run_id}` or "
            f"`waypost reject {run_id} --reason TEXT`. Never run these yourself. "
            f"Once they have answered, call {close} (with a new request_id, if any)."
        )
    if run.checking:
        return f"Waypost is still checking '{step}'. Call {close} to get the result."
    if visit.approval == "rejected":
        news = f"A person rejected '{step}', saying {in_quotes(visit.objection)}"
    elif visit.approval == "granted":
        news = f"A person approved {'more rounds of ' if visit.capped else ''}'{step}'"
    else:
        news = f"The check of '{step}' has finished: {visit.check}"
    return f"{news}. Before any more work, call {close}."


def last_word(run: Workflow) -> str:
    """The reason of the person who ended a run by refusing it more rounds."""
    if not (run.visit.capped and run.visit.approval == "rejected"):
        return ""
    reason = in_quotes(run.visit.objection)
    return f"A person rejected '{run.current_step.name}', saying {reason}. "


def unverified(run: Workflow, events: Sequence[Event]) -> str:
    """A sentence for a step that closed although its check could not be run."""
    process = run.definition
    for event in events:
        if isinstance(event, ActionClosed) and event.result == "passed":
            verify = process.steps[process.positions[event.step]].verify
            if verify and event.evidence != "verified":
                return f"'{event.step}' is unverified: its command runs only with --allow-verify. "
    return ""
