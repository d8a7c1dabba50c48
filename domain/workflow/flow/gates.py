"""Finding the gates that still lack an answer. Only a failure of the whole run gets past one."""

from collections.abc import Iterator

from waypost.domain.core.errors import Departure
from waypost.domain.workflow.flow.conditions import is_surely_false
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.progress import Scope, Visit, has
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Ask


def unanswered(run: Workflow, instance: Instance, cautious: bool = True) -> Instance | None:
    """The first gate at or inside an instance that applies and has not been passed.

    With `cautious`, a condition that reads a step which has not ended is assumed true.
    """
    scope = run.scope_of(instance.parent) or Scope()
    return next(_gates(run, instance, scope, cautious), None)


def unanswered_inside(run: Workflow, group: Instance, cautious: bool = True) -> Instance | None:
    return next(_inside(run, group, run.scope_of(group) or Scope(), cautious), None)


def gate_holds(run: Workflow, gate: Instance, attempted: str) -> Departure:
    visit = run.active.get(gate.key) or Visit(gate)
    if run.finished:
        remedy = "The run ended without it, so it cannot be a success."
    elif visit.waiting:
        remedy = "Ask the person to run `waypost approve`, then close the step."
    elif visit.approval:
        remedy = "The person has answered, so close the step first."
    else:
        remedy = "Do the step and close it, then ask the person to run `waypost approve`."
    return Departure(
        "Approval required",
        f"'{gate.key}' needs a person's approval and cannot be passed over. {remedy}",
        attempted=attempted,
        allowed=[gate.step.name],
    )


def _gates(run: Workflow, instance: Instance, around: Scope, cautious: bool) -> Iterator[Instance]:
    if not run.holds_gate(instance.node):
        return
    started, ending = has(around.started, instance.slot), run.endings.get(instance.key)
    if not has(around.ended, instance.slot):
        ending = None
    elif ending is None or ending.result != "failed":
        return
    before = Names(run, instance, before=True, cautious=cautious)
    if not started and not instance.is_item and is_surely_false(instance.step.when, before):
        return
    if not instance.is_leaf:
        scope = run.scope_of(instance) if started else None
        yield from _inside(run, instance, scope or Scope(), cautious)
    if run.is_gate(instance.node) and not instance.is_loop:
        answer = ending and ending.visit and ending.visit.approval
        answered = _asks(instance) and answer in ("granted", "rejected")  # a failure voids approval
        names = Names(run, instance, cautious=True)
        if not answered and not is_surely_false(instance.step.approval_when, names):
            yield instance


def _inside(run: Workflow, group: Instance, scope: Scope, cautious: bool) -> Iterator[Instance]:
    """Yield the unanswered gates in a group. A loop with unknown items is assumed to have one."""
    size = len(group.node.children)
    if group.is_loop:
        size = 1 if scope.items is None else len(scope.items)
    for slot in range(size):
        yield from _gates(run, group.child(slot), scope, cautious)


def _asks(instance: Instance) -> bool:
    return isinstance(instance.step.action, Ask)
