"""Closing a step whose work is done: first its check, then its gate."""

from msgspec.structs import replace

from waypost.domain.core.events import ActionClosed
from waypost.domain.core.vocabulary import Evidence, Mode
from waypost.domain.expressions.schemas import Misfit
from waypost.domain.workflow.events import (
    CheckStarted,
    GateWaived,
    GroupEnded,
    MergeRequested,
    OutputGiven,
)
from waypost.domain.workflow.flow.conditions import Fault, is_surely_false, is_true, why_false
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.flow.following import follow
from waypost.domain.workflow.flow.freshness import ask, mark_if_stale, recheck
from waypost.domain.workflow.flow.jobs import check_of
from waypost.domain.workflow.folds.trails import trail_to
from waypost.domain.workflow.folds.visits import attempt_key
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.outputs import accepted, as_ending
from waypost.domain.workflow.progress import Visit, Work
from waypost.domain.workflow.steps import Ask


def conclude(decision: Decision, visit: Visit, work: Work, fetched: bool = True) -> None:
    """Close a visit and advance the run, or start the check or gate that it still needs."""
    instance = visit.instance
    if visit.submitted:
        work = replace(visit.work, result=work.result, note=work.note or visit.work.note)
    work, evidence = _weighed(visit, work)
    if visit.merging:
        return
    if work.result == "passed" and not visit.merge:
        try:
            is_deferred = visit.deferred and decision.run.kept_check
            if visit.waiting or visit.checking or is_deferred or _held_back(decision, visit, work):
                return
        except Fault as fault:
            work = replace(work, result="failed", note=str(fault))
    if work.result == "passed" and instance.key in decision.run.worktrees:
        _hold_on_to(decision, visit, work)
        decision.end_timers(instance)
        decision.record(MergeRequested(instance.step.name, instance.key, work.note))
        return
    close(decision, instance, work, evidence, fetched)
    follow(decision, instance)


def fail(decision: Decision, instance: Instance, why: str) -> None:
    """Fail a step for a reason that waypost itself found."""
    visit = decision.run.active.get(instance.key)
    cost = visit.work.cost if visit else None
    close(decision, instance, Work("failed", why, cost=cost), "verified")
    follow(decision, instance)


def close(
    decision: Decision, instance: Instance, work: Work, evidence: Evidence, fetched: bool = True
) -> None:
    if decision.run.timers:
        decision.end_timers(instance)
    run, step, key = decision.run, instance.step, decision.key(instance)
    if not instance.is_leaf:
        decision.record(GroupEnded(step.name, key, work.result, work.note))
        return
    visit = run.active.get(instance.key)
    closed = ActionClosed(
        step.name, work.result, evidence, work.note,
        step.outputs if work.result == "passed" else (), work.cost,
        instructions_fetched=fetched, instance=key, output=work.output, exit_code=work.exit_code,
        code=work.code or (visit.checked if visit else None),
    )  # fmt: skip
    if key:
        trail = (visit and visit.trail) or trail_to(run, instance)
        after = None if run.definition.is_linear or trail == run.trail else trail
        attempt = run.attempts.get(attempt_key(run, instance), 0) + 1
        closed = replace(closed, attempt=attempt, after=after)
    decision.record(closed)


def _weighed(visit: Visit, work: Work) -> tuple[Work, Evidence]:
    """Return the result and its evidence. A person or a check overrides what the agent says."""
    action = visit.instance.step.action
    evidence: Evidence = "verified" if action else "observed" if visit.observed else "claimed"
    if isinstance(action, Ask) and not visit.waiting:
        refused = visit.approval == "rejected" and not action.options
        work = Work("failed" if refused else "passed", visit.comment, visit.answer or visit.comment)
    elif visit.approval == "rejected":
        note = f"Rejected by a person: {visit.comment}"
        return replace(work, result="failed", note=note), evidence
    if visit.check == "failed":
        return replace(work, result="failed", note=visit.check_output), "verified"
    holds = visit.check == "passed" and not visit.unsettled
    return work, "verified" if holds and work.result == "passed" else evidence


def _held_back(decision: Decision, visit: Visit, work: Work) -> bool:
    """Start the step's check or gate if one is still due, and say so. Raises `Fault`."""
    run, instance = decision.run, visit.instance
    step, key = instance.step, decision.key(instance)
    if not instance.is_leaf and step.returns is not None:
        try:
            accepted(run, step, as_ending(run, instance, work).output)
        except Misfit as misfit:
            raise Fault("returns", misfit) from None
    if step.until:
        is_true("until", step.until, Names(run, instance, as_ending(run, instance, work)))
    if step.verify and visit.check is None:
        check_of(run, instance, as_ending(run, instance, work))
        _hold_on_to(decision, visit, work)
        decision.record(CheckStarted(step.name, work.note, key))
        return True
    if recheck(decision, visit, work.note):
        return True
    if not run.is_gate(instance.node):
        return False
    if visit.approval is None:
        names = Names(run, instance, as_ending(run, instance, work))
        if step.approval_when and is_surely_false(step.approval_when, names):
            decision.record(GateWaived(step.name, key, why_false(step.approval_when, names)))
            return False
        _hold_on_to(decision, visit, work)
    elif visit.approval != "stale" and not (
        mark_if_stale(decision, visit) and run.mode is Mode.ENFORCE
    ):
        return False
    ask(decision, instance, "gate", work.note)
    return True


def _hold_on_to(decision: Decision, visit: Visit, work: Work) -> None:
    """Record the output of a step that cannot close yet, if it has more than a note."""
    given = replace(work, result="passed", note="")
    if given not in (Work(), replace(visit.work, note="")):
        name, key = visit.instance.step.name, decision.key(visit.instance)
        decision.record(OutputGiven(name, key, work.output, work.cost, work.exit_code, work.code))
