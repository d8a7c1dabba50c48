"""Closing a step: first its check, then its gate, and its route if it failed."""

from msgspec.structs import replace

from waypost.domain.core.errors import InvalidInput, Refused
from waypost.domain.core.events import (
    ActionClosed,
    ApprovalGranted,
    ApprovalRejected,
    ApprovalRequested,
    Event,
    RunFinished,
    StepSkipped,
)
from waypost.domain.core.run import judge
from waypost.domain.core.vocabulary import Evidence, Result
from waypost.domain.workflow.commands import Answer, RecordCheck
from waypost.domain.workflow.events import CheckFinished, CheckStarted
from waypost.domain.workflow.v1.moves import arrive, back, forward, stage_end, travel
from waypost.domain.workflow.v1.state import Workflow, evolve


def conclude(
    run: Workflow,
    target: int,
    result: Result,
    note: str,
    waived: tuple[str, ...] = (),
    fetched: bool = True,
) -> list[Event]:
    """Close the current step and go on to `target`, or ask for what closing it still needs."""
    step, visit = run.current_step, run.visit
    note = note or visit.note
    evidence: Evidence = "observed" if visit.observed else "claimed"
    if visit.approval == "rejected":
        result, note = "failed", f"Rejected by a person: {visit.objection}"
    elif visit.check == "failed":
        result, note, evidence = "failed", visit.output, "verified"
    elif result == "passed":
        if run.waiting or run.checking:
            return []
        if step.verify and visit.check is None:
            return [CheckStarted(step.name, note)]
        if run.is_gate(run.position) and visit.approval is None:
            return [ApprovalRequested(step.name, "gate", note)]
        if visit.check == "passed":
            evidence = "verified"
    outputs = step.outputs if result == "passed" else ()
    closed = ActionClosed(step.name, result, evidence, note, outputs, instructions_fetched=fetched)
    after = evolve(run, closed)
    if result == "failed" and (step.on_failure or step.verify or run.is_gate(run.position)):
        if run.route and after.failures[step.name] > run.route.max:
            return [closed, ApprovalRequested(step.name, "cap", note)]
        return [closed, *_reroute(after, run.position, note)]
    return [closed, *stage_end(after), *forward(after, target, waived)]


def go_back(run: Workflow, position: int) -> list[Event]:
    """Reopen an earlier step, unless that would lose a rejection that has yet to take effect."""
    if run.visit.approval == "rejected":
        return conclude(run, position, "failed", "")
    return back(run, position)


def after_cap(run: Workflow) -> list[Event]:
    """Take a capped route again once a person has allowed it. Until then nothing moves."""
    if run.waiting:
        return []
    return _reroute(replace(run, position=run.position + 1), run.position, run.visit.note)


def record_check(run: Workflow, check: RecordCheck) -> list[Event]:
    """Record a check's result, unless the run moved on while it ran."""
    if run.checking and check.visit == run.visit.number:
        return [CheckFinished(run.current_step.name, check.result, check.output)]
    return []


def answer(run: Workflow, given: Answer) -> list[Event]:
    if not given.approved and not given.reason.strip():
        raise InvalidInput("Reason required", "Say why, so that the agent knows what to change.")
    if not run.waiting or given.visit != run.visit.number:
        raise Refused(
            "Nothing to approve",
            "The run is not waiting for this answer. `waypost runs` shows which runs wait.",
        )
    step = run.current_step.name
    if given.approved:
        return [ApprovalGranted(step, given.via)]
    rejected = ApprovalRejected(step, given.via, given.reason)
    return [rejected, RunFinished("failure", given.reason)] if run.visit.capped else [rejected]


def _reroute(run: Workflow, failed: int, note: str) -> list[Event]:
    """Take a failed step's route. With none, or one that leads past its own gate, try it again."""
    process = run.definition
    step = process.steps[failed]
    target = process.positions[step.routes[0].goto] if step.routes else failed
    passed: list[Event] = []
    if target > failed and not run.is_gate(failed):
        passed, run = _route_ahead(run, target, f"'{step.name}' failed")
    else:
        run = replace(run, position=min(target, failed))
    landing = process.name_at(run.position)
    feedback = f"'{step.name}' failed. {note}".strip()
    return [*passed, *judge(run, (landing,), landing), arrive(run, feedback)]


def _route_ahead(run: Workflow, target: int, reason: str) -> tuple[list[Event], Workflow]:
    passed, there = travel(run, target, reason)
    lawful = [replace(e, by="rule") if isinstance(e, StepSkipped) else e for e in passed]
    return lawful, there
