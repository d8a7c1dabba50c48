"""Which instances get a worktree under a driver, and the order in which they run and merge."""

from collections.abc import Iterator

from waypost.domain.workflow.graph import Instance, Node
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow


def is_isolated(instance: Instance) -> bool:
    """Whether an instance gets a worktree. Loops and parallel groups pass that to their
    children."""
    node = instance.node
    own = node.step.isolate and (instance.is_item or node.is_chain)
    return not instance.is_loop and (own or _inherits(node))


def lacking_worktree(run: Workflow, instance: Instance) -> Instance | None:
    """The outermost isolated instance, at or around this one, that has no worktree yet."""
    around = list(instance.lineage()) if run.definition.isolates else []
    return next((e for e in around[::-1] if is_isolated(e) and e.key not in run.worktrees), None)


def may_merge(run: Workflow, instance: Instance) -> bool:
    """Whether an instance may merge now. Isolated work is merged back in the written order."""
    members = [instance, instance.parent] if instance.is_item else [instance]
    return not any(other.slot < each.slot for each in members for other in _rivals(run, each))


def has_its_turn(run: Workflow, instance: Instance) -> bool:
    """Whether an instance may start without a driver, when isolated work is done one at a time."""
    for each in instance.lineage() if run.definition.isolates else ():
        rivals = list(_rivals(run, each))
        is_outranked = any(other.slot < each.slot or _is_held(run, other) for other in rivals)
        if is_outranked and not _is_held(run, each):
            return False
    return True


def takeable(run: Workflow) -> list[Visit]:
    """The ready steps that an agent can take without a driver."""
    ready = run.ready()
    return [v for v in ready if has_its_turn(run, v.instance)] if run.definition.isolates else ready


def _inherits(node: Node) -> bool:
    group = node.parent
    return bool(group and group.step.isolate and not group.step.for_each and not group.is_chain)


def _takes_turns(instance: Instance) -> bool:
    return is_isolated(instance) or _inherits(instance.node)


def _rivals(run: Workflow, instance: Instance) -> Iterator[Instance]:
    """The isolated siblings that are under way beside an isolated instance."""
    scope = run.scopes.get(instance.parent.key) if _takes_turns(instance) else None
    others = scope.under_way & ~(1 << instance.slot) if scope else 0
    while others:
        slot = others.bit_length() - 1
        others ^= 1 << slot
        if _takes_turns(other := instance.parent.child(slot)):
            yield other


def _is_held(run: Workflow, outer: Instance) -> bool:
    at_work = (v for v in run.active.values() if v.turn and not v.submitted)
    return any(visit.instance.is_within(outer) for visit in at_work)
