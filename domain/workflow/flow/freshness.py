"""Keeping checks and approvals fresh. Evidence counts only for the files that it was made on."""

from waypost.domain.code import has_changed
from waypost.domain.core.events import ApprovalRequested, ApprovalStale, Asked
from waypost.domain.workflow.events import CheckStarted, StepDeferred
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.flow.keeping import MAX_RECHECKS, rerun_kept_checks
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Visit


def ask(decision: Decision, instance: Instance, why: Asked, note: str = "") -> None:
    """Ask a person. At a gate, that waits until the kept checks are up to date."""
    if why == "gate" and rerun_kept_checks(decision):
        defer(decision, instance, note)
    else:
        name, key = instance.step.name, decision.key(instance)
        decision.record(ApprovalRequested(name, why, note, key, decision.run.code_now(instance)))


def defer(decision: Decision, instance: Instance, note: str = "") -> None:
    visit = decision.run.active.get(instance.key)
    if not (visit and visit.deferred):
        decision.record(StepDeferred(instance.step.name, instance.key, note))


def recheck(decision: Decision, visit: Visit, note: str) -> bool:
    """Repeat a step's check if the files have changed since. After too many repeats, ask a
    person."""
    then = visit.approved if visit.unsettled else visit.checked
    if visit.check != "passed" or not then:
        return False
    if not has_changed(then, decision.run.code_now(visit.instance)):
        return False
    if visit.rechecks < MAX_RECHECKS:
        name, key = visit.instance.step.name, decision.key(visit.instance)
        decision.record(CheckStarted(name, note, key, again=True))
    else:
        ask(decision, visit.instance, "unsettled", note)
    return True


def mark_if_stale(decision: Decision, visit: Visit) -> bool:
    now = decision.run.code_now(visit.instance) if visit.approved else None
    if not (visit.approved and now and has_changed(visit.approved, now)):
        return False
    name, key = visit.instance.step.name, decision.key(visit.instance)
    decision.record(ApprovalStale(name, key, visit.approved, now))
    return True
