"""Ending a run, and leaving its outcome to the playbook's own command."""

from msgspec.structs import replace

from waypost.domain.core.events import Event, OutcomeCheckStarted, RunFinished
from waypost.domain.workflow.flow.gates import unanswered_inside
from waypost.domain.workflow.flow.keeping import outdated
from waypost.domain.workflow.flow.outcomes import left_failed
from waypost.domain.workflow.state import Workflow


def finishing(run: Workflow, finish: RunFinished) -> list[Event]:
    """Return the events that end a run. If it could be a success, its outcome command decides."""
    finish = replace(finish, code=run.code_now())
    if not run.definition.outcome or finish.by == "person" or finish.outcome == "abandoned":
        return [finish]
    if finish.outcome == "failure" and (finish.by != "agent" or _bars_success(run)):
        return [finish]
    claimed = finish.outcome if finish.by == "agent" else None
    return [replace(finish, outcome=None, by_rule=False, by=None), OutcomeCheckStarted(claimed)]


def judge_at_gate(run: Workflow) -> list[Event]:
    """End a run at its gate. With no outcome command, it succeeds if no step is left failed."""
    gate = next((v.instance.key for v in run.visits() if v.waiting and v.asked == "gate"), None)
    if gate is None:
        return []
    is_sound = run.definition.outcome or not left_failed(run)
    reason = f"It was judged at the gate of '{gate}', which nobody answered."
    return finishing(run, RunFinished("success" if is_sound else "failure", reason, by_rule=True))


def _bars_success(run: Workflow) -> bool:
    root = run.definition.root.only
    return bool(run.scopes[""].stops or unanswered_inside(run, root) or outdated(run))
