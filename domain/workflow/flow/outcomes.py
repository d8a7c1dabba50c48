"""How a run turned out, once its last step has ended."""

from waypost.domain.core.events import RunFinished
from waypost.domain.workflow.folds.clearing import inside
from waypost.domain.workflow.folds.trails import trail_out_of
from waypost.domain.workflow.progress import Ending
from waypost.domain.workflow.state import Workflow


def ending_of(run: Workflow) -> RunFinished:
    """Build the run's end. A plain list, or a run with a failed step, has its agent give the
    outcome."""
    process = run.definition
    trail = run.trail if process.is_linear else trail_out_of(run, process.root.only)
    after = None if trail == run.trail else trail
    if stops := run.scopes[""].stops:
        failed = stops[0].result == "failed"
        return RunFinished("failure" if failed else "success", stops[0].reason, True, after)
    if process.is_plain or not all(_is_tolerated(run, ending) for ending in left_failed(run)):
        return RunFinished(None, after=after)
    return RunFinished("success", by_rule=True, after=after)


def endings(run: Workflow) -> list[Ending]:
    """Return every ending that still counts, in the written order."""
    found = (run.endings.get(each.key) for each in inside(run, run.definition.root.only))
    return [ending for ending in found if ending]


def left_failed(run: Workflow) -> list[Ending]:
    """Return the steps that remain failed, without the groups that failed because of them."""
    failed = [ending for ending in run.endings.values() if ending.result == "failed"]
    own = [e for e in failed if not e.scope or not (e.scope.stops or e.instance.is_loop)]
    return sorted(own, key=lambda ending: ending.instance.order)


def _is_tolerated(run: Workflow, failure: Ending) -> bool:
    """Whether `on_failure: continue` covers this failure, on the step or on a group that it
    failed."""
    for instance in failure.instance.lineage():
        ending = run.endings.get(instance.key)
        if ending is None or ending.result != "failed":
            return False
        if instance.step.on_failure == "continue":
            return True
    return False
