"""Undoing a run's progress in the fold: reopening steps, and withdrawing active ones."""

from collections.abc import Iterator
from functools import reduce
from typing import TypeVar

from msgspec.structs import replace

from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Scope
from waypost.domain.workflow.state import Workflow

T = TypeVar("T")


def dependents(run: Workflow, instance: Instance) -> list[Instance]:
    """The siblings that depend on an instance, directly or not."""
    slots = () if instance.is_item else sorted(instance.node.downstream())
    return [instance.parent.child(slot) for slot in slots]


def inside(run: Workflow, group: Instance) -> Iterator[Instance]:
    """Every instance that a group or a loop has, at any depth."""
    for child in run.children(group):
        yield child
        yield from inside(run, child)


def withdraw(run: Workflow, instance: Instance, reason: str) -> Workflow:
    """Drop whatever is active at or inside an instance, leaving it not started."""
    for visit in list(run.active.values()):
        if visit.instance.is_within(instance):
            run = void(run, visit.instance.key, reason)
            run = replace(run, active=without(run.active, visit.instance.key))
    gone = {instance.key, *(each.key for each in inside(run, instance))}
    scopes = {key: scope for key, scope in run.scopes.items() if key not in gone}
    arrivals = {k: v for k, v in run.arrivals.items() if k not in gone or k == instance.key}
    return unstart(replace(run, scopes=scopes, arrivals=arrivals), instance)


def void(run: Workflow, key: str, reason: str) -> Workflow:
    """Void the ticket of the agent that is working on this instance."""
    visit = run.active.get(key)
    if visit is None or not visit.turn:
        return run
    voided = run.voided if visit.submitted else run.voided.insert(visit.number, reason)
    return replace(run, voided=voided, step=None if visit.number == run.lead else run.step)


def reopen(run: Workflow, instances: list[Instance]) -> Workflow:
    for instance in instances:
        keep = ~instance.node.leaf_bits
        run = withdraw(forget(run, instance), instance, "it was reopened")
        run = replace(
            run,
            closed=run.closed & keep,
            skipped=run.skipped & keep,
            missed=run.missed & keep,
            failed=run.failed & keep,
        )
    return run


def forget(run: Workflow, instance: Instance) -> Workflow:
    """Clear the ending of an instance, and of everything inside it."""
    return _forget_one(forget_inside(run, instance), instance)


def forget_inside(run: Workflow, group: Instance) -> Workflow:
    return reduce(_forget_one, list(inside(run, group)), run)


def unstart(run: Workflow, instance: Instance) -> Workflow:
    key, keep = instance.parent.key, ~(1 << instance.slot)
    scope = run.scopes[key]
    started, ended, bypassed = scope.started & keep, scope.ended & keep, scope.bypassed & keep
    return with_scope(run, key, replace(scope, started=started, ended=ended, bypassed=bypassed))


def rewind(run: Workflow, position: int) -> Workflow:
    """Reopen all steps from a position on. A plain workflow has no event for this."""
    if not run.active and not (run.closed | run.skipped) >> position:
        return run
    for key, visit in run.active.items():
        if visit.instance.slot != position:
            run = void(run, key, "the run went back to an earlier step")
    before = (1 << position) - 1
    run = replace(run, active={k: v for k, v in run.active.items() if v.instance.slot == position})
    for child in run.definition.root.children[position : run.position + 1]:
        run = forget(run, child.only)
    return replace(
        run,
        closed=run.closed & before,
        skipped=run.skipped & before,
        missed=run.missed & before,
        failed=run.failed & before,
    )


def with_scope(run: Workflow, key: str, scope: Scope) -> Workflow:
    return replace(run, scopes=run.scopes | {key: scope})


def without(mapping: dict[str, T], key: str) -> dict[str, T]:
    if key not in mapping:
        return mapping
    rest = mapping.copy()
    del rest[key]
    return rest


def _forget_one(run: Workflow, instance: Instance) -> Workflow:
    if run.kept_check and run.kept_check.checking and run.kept_check.instance == instance:
        run = replace(run, kept_check=None)
    if instance.key in run.sizes:
        run = replace(run, sizes=run.sizes.remove(instance.key))
    if (ending := run.endings.get(instance.key)) is None:
        return run
    variables = run.variables
    for field in ending.output if isinstance(ending.output, dict) and not ending.scope else ():
        name, later = ending.instance.node.namespace + field, []
        if (values := variables.get(name)) is not None:
            while values and (latest := next(iter(values)))[0] >= ending.number:
                later += [latest] if latest[0] > ending.number else []
                values = values.drop_first()
            for value in reversed(later):
                values = values.push_front(value)
            variables = variables.insert(name, values)
    return replace(run, endings=run.endings.remove(instance.key), variables=variables)
