"""The steps that came before an instance on its own branch, ignoring parallel branches."""

from waypost.domain.core.vocabulary import TRAIL_LENGTH, Result, as_context
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Scope, Trail, has
from waypost.domain.workflow.state import Workflow


def trail_to(run: Workflow, instance: Instance) -> Trail:
    """Return an instance's trail. It follows the last-written step that it needs and that ran."""
    if run.definition.is_linear:
        return ()
    if arrival := run.arrivals.get(instance.key):
        return arrival.trail
    group = instance.parent
    if instance.is_item:
        slots = () if instance.step.parallel > 1 or not instance.slot else (instance.slot - 1,)
        return _last(run, group, run.scopes[group.key], slots)
    return _last(run, group, run.scopes[group.key], instance.node.needs)


def trail_out_of(run: Workflow, group: Instance) -> Trail:
    scope = run.scopes[group.key]
    return _last(run, group, scope, range(scope.ended.bit_length()))


def extended(trail: Trail, step: str, result: Result) -> Trail:
    return (*trail, as_context(step, result))[-TRAIL_LENGTH:]


def _last(run: Workflow, group: Instance, scope: Scope, slots: tuple[int, ...] | range) -> Trail:
    skipped = None
    for slot in reversed(slots):
        if has(scope.ended, slot) and (ending := run.endings.get(group.child(slot).key)):
            if ending.result != "skipped":
                return ending.trail
            skipped = skipped or ending.trail
    return skipped or scope.trail
