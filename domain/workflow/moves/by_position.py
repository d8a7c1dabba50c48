"""Driving a workflow by the number of the step that the caller wants next.

In a linear workflow that is the step's position, so a caller can jump or go back. In any other it
counts the steps that have been handed out.
"""

from waypost.domain.core.errors import Departure
from waypost.domain.core.events import Event, StepSkipped
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.commands import Advance
from waypost.domain.workflow.flow.closing import conclude
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.following import reopen
from waypost.domain.workflow.flow.skipping import objections
from waypost.domain.workflow.moves.taking import go_on, submit
from waypost.domain.workflow.progress import Visit, Work, has
from waypost.domain.workflow.state import Workflow


def next_number(run: Workflow, visit: Visit | None) -> int:
    """Return the number that closes a visit or, with no visit, that asks for the next step."""
    if not run.definition.is_linear:
        return visit.turn if visit and visit.turn else run.lead_turn
    under_way = visit or next((v for v in run.active.values() if not v.turn and not v.ready), None)
    return run.position + (under_way is not None)


def advance(decision: Decision, command: Advance) -> list[Event]:
    run, target = decision.run, command.position
    work = Work(command.result, command.note, command.output, command.cost)
    if not run.definition.is_linear:
        return _advance_by_count(decision, target, work)
    visit = run.visit
    if not run.active:
        decision.jump_to = target
    elif not visit.turn or (visit.holder and target != run.position + 1):
        pass
    elif target - 1 == run.routed_from != run.position:
        return decision.events  # a retry of the call that failed a step must not jump over it
    elif target > run.position:
        submit(decision, visit, work)
        decision.jump_to = 0 if decision.feedback else target  # a route overrules the caller
    else:
        return _go_back_or_stay(decision, visit, target, work)
    return go_on(decision)


def jump(decision: Decision, target: int) -> list[Event]:
    """Skip ahead to a later position without closing the current step."""
    run, decision.jump_to = decision.run, target
    if visit := run.held:
        instance = visit.instance
        if target <= run.position or run.is_gate(instance.node):
            return decision.events
        decision.expected = instance.step.name
        skipped = StepSkipped(instance.step.name, "Jumped over", "caller")
        decision.skip(instance, skipped)
    return go_on(decision)


def go_back(decision: Decision, visit: Visit, position: int) -> list[Event]:
    """Reopen an earlier step, unless that would lose a rejection that has yet to take effect."""
    run, current = decision.run, visit.instance.step.name
    target = run.definition.root.children[position].only
    if visit.approval == "rejected":
        conclude(decision, visit, Work("failed"))
    elif run.mode is Mode.ENFORCE:
        raise Departure(
            "Out of order",
            f"Going back to '{target.key}' is not allowed under enforce. Finish '{current}'.",
            attempted=target.key,
            allowed=[current],
        )
    else:
        decision.expected = current
        reopen(decision, target)
        decision.then(Task.RETURN, target)
    return go_on(decision)


def _go_back_or_stay(decision: Decision, visit: Visit, target: int, work: Work) -> list[Event]:
    run = decision.run
    landing = next((n for n in range(target, run.position) if _is_agents(run, n)), None)
    if landing is None:
        return decision.events
    name = run.definition.name_at(landing)
    if work.result == "failed" and any(r.goto == name for r in visit.instance.step.routes):
        submit(decision, visit, work)
        return go_on(decision)
    return go_back(decision, visit, landing)


def _is_agents(run: Workflow, position: int) -> bool:
    """Whether an earlier step is one that an agent did, or could do."""
    node = run.definition.root.children[position]
    if node.step.action:
        return False
    ending = run.endings.get(node.step.name)
    ruled_out = node.step.when and not (ending and ending.by_caller)
    return has(run.closed, position) or not (ruled_out or objections(run, node)[0])


def _advance_by_count(decision: Decision, number: int, work: Work) -> list[Event]:
    run = decision.run
    if number > run.turns:
        current = run.current_step.name
        raise Departure(
            "Out of order",
            "This playbook has groups, loops or parallel steps, so a step cannot be chosen by "
            "its position.",
            attempted=f"position {number}",
            allowed=[current] if current else [],
        )
    if visit := next((v for v in run.active.values() if number and v.turn == number), None):
        submit(decision, visit, work)
    return go_on(decision)
