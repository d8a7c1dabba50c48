"""Starting steps until the run must wait for an agent, a person, a command or the clock."""

from waypost.domain.core.events import RunFinished, StepSkipped
from waypost.domain.expressions.values import brief
from waypost.domain.workflow.events import GroupEnded, GroupStarted, RoundStarted
from waypost.domain.workflow.flow import skipping
from waypost.domain.workflow.flow.closing import conclude, fail
from waypost.domain.workflow.flow.conditions import Fault
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.following import follow
from waypost.domain.workflow.flow.outcomes import ending_of
from waypost.domain.workflow.flow.regressions import may_succeed
from waypost.domain.workflow.flow.starting import start, take_up, value_of
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.progress import Scope, Visit, Work, has
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import MAX_AT_ONCE

MAX_EVENTS = 100_000
MAX_COMPUTED_BYTES = 25_000_000
"""Both are for one command. Only loops of steps that need nobody come near them."""


def settle(decision: Decision) -> None:
    agenda = decision.agenda
    while not decision.finish and (agenda or _take_up_deferred(decision)):
        task, instance = agenda.pop()
        if len(decision.events) > MAX_EVENTS or decision.computed > MAX_COMPUTED_BYTES:
            most = f"{MAX_EVENTS:,} events"
            if decision.computed > MAX_COMPUTED_BYTES:
                most = f"{MAX_COMPUTED_BYTES:,} bytes of values"
            reason = f"It recorded {most} without once waiting for anyone."
            decision.finish = RunFinished("failure", reason, by_rule=True)
        elif task is Task.WAKE:
            _wake(decision, instance)
        else:
            _begin(decision, instance, task)


def _take_up_deferred(decision: Decision) -> bool:
    run = decision.run
    if not run.definition.has_kept_checks or run.kept_check:
        return False
    if visit := next((visit for visit in run.visits() if visit.deferred), None):
        decision.then(Task.WAKE, visit.instance.parent)
        take_up(decision, visit)
    return visit is not None


def _wake(decision: Decision, group: Instance) -> None:
    run = decision.run
    if (scope := run.scopes.get(group.key)) is None:
        return
    slot = _next_slot(run, group, scope)
    if slot is not None and not (scope.stops or (group.key and run.is_halted(group))):
        if not (group.node.is_chain and not group.is_loop):
            decision.then(Task.WAKE, group)
        _begin(decision, group.child(slot), None)
    elif not scope.under_way and group.key not in run.active:
        _end(decision, group, scope, unfinished=slot is not None)


def _next_slot(run: Workflow, group: Instance, scope: Scope) -> int | None:
    """The first step or item that can start."""
    node, step, under_way = group.node, group.step, scope.under_way.bit_count()
    first = (~scope.started & (scope.started + 1)).bit_length() - 1
    if scope.items is not None:
        crowded = under_way and len(run.active) >= max(step.parallel, MAX_AT_ONCE)
        full = under_way >= max(step.parallel, 1) or crowded
        return None if full or first == len(scope.items) else first
    if node.is_chain:
        return None if under_way or first == len(node.children) else first
    if under_way >= (step.parallel if step.frees_steps else MAX_AT_ONCE):
        return None
    for child in node.children[first:]:
        if not has(scope.started, child.slot) and all(has(scope.ended, n) for n in child.needs):
            return child.slot
    return None


def _begin(decision: Decision, instance: Instance, task: Task | None) -> None:
    step = instance.step
    try:
        if task is not Task.START:
            if skipped := None if instance.is_item else _skip(decision, instance, task):
                decision.skip(instance, skipped)
                decision.then(Task.WAKE, instance.parent)
                return
            if step.until and not instance.is_loop:
                decision.record(RoundStarted(step.name, instance.key, 1))
        decision.jump_to = 0
        _start_loop(decision, instance) if instance.is_loop else start(decision, instance)
    except Fault as fault:
        fail(decision, instance, str(fault))


def _skip(decision: Decision, instance: Instance, task: Task | None) -> StepSkipped | None:
    run, step, key = decision.run, instance.step, decision.key(instance)
    if task is Task.RETURN:
        return skipping.by_condition(run, instance)
    if skipped := skipping.by_context(run, instance, key, decision.waived):
        return skipped
    scope = run.scopes[instance.parent.key]
    if has(scope.bypassed, instance.slot) and not run.holds_gate(instance.node):
        return StepSkipped(step.name, scope.bypass_reason, "rule", instance=key)
    if skipped := skipping.by_condition(run, instance):
        return skipped
    if instance.slot < decision.jump_to and not step.action and not run.is_gate(instance.node):
        decision.expected = decision.expected or step.name
        return StepSkipped(step.name, "Jumped over", "caller", instance=key)
    return None


def _start_loop(decision: Decision, loop: Instance) -> None:
    run, step = decision.run, loop.step
    assert step.for_each
    items = value_of(decision, "for_each", step.for_each, Names(run, loop, before=True))
    if not isinstance(items, list):
        raise Fault("for_each", f"it is {brief(items)}, not a list")
    if len(items) > (limit := run.setting.max_items):
        raise Fault("for_each", f"{len(items):,} items are past the limit 'items' of {limit:,}")
    decision.record(GroupStarted(step.name, loop.key, items=tuple(items)))
    decision.then(Task.WAKE, loop)


def _end(decision: Decision, group: Instance, scope: Scope, unfinished: bool) -> None:
    run = decision.run
    if group.node.parent is None:
        if scope.stops or may_succeed(decision):
            decision.finish = ending_of(run)
        return
    stop = scope.stops[0] if scope.stops else None
    if stop:
        work = Work(stop.result, stop.reason)
    else:
        work = Work("failed", "It was stopped before its end.") if unfinished else Work()
    if not group.is_loop:
        conclude(decision, Visit(group), work)
        return
    failed = sum(e.result == "failed" for i in run.children(group) if (e := run.endings.get(i.key)))
    if failed and work.result == "passed":
        work = Work("failed", f"{failed:,} of {run.size_of(group):,} items failed.")
    decision.record(GroupEnded(group.step.name, group.key, work.result, work.note))
    follow(decision, group)
