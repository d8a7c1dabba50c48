"""Marking an instance as started or ended in the scope that holds it."""

from msgspec.structs import replace

from waypost.domain.workflow.folds.clearing import without
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Ending, Scope
from waypost.domain.workflow.state import Workflow


def marked(run: Workflow, instance: Instance, ended: bool) -> dict[str, Scope]:
    """The scopes, with an instance under way or ended."""
    if run.definition.is_linear:
        started = (2 << instance.node.slot) - 1
        root = run.scopes[""]
        return {"": replace(root, started=started, ended=started if ended else started >> 1)}
    key, bit = instance.parent.key, 1 << instance.slot
    scope = run.scopes[key]
    over = scope.ended | bit if ended else scope.ended & ~bit
    return run.scopes | {key: replace(scope, started=scope.started | bit, ended=over)}


def end(run: Workflow, ending: Ending, **changes: object) -> Workflow:
    instance = ending.instance
    key = instance.key
    visit = run.active.get(key)
    if run.kept_check and run.kept_check.instance == instance:
        ending, run = replace(ending, visit=run.kept_check), replace(run, kept_check=None)
    if run.rechecks:
        run = replace(run, rechecks={})
    return replace(
        run,
        step=None if visit and visit.turn and visit.number == run.lead else run.step,
        active=without(run.active, key),
        scopes=without(marked(run, instance, ended=True), key),
        arrivals=without(run.arrivals, key),
        endings=run.endings.insert(key, ending),
        position=instance.node.leaves.stop,
        **changes,
    )
