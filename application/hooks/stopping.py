"""Why an agent under `enforce` should not stop yet.

Replaying a run takes longer the longer it is. The run's summary and its definition usually prove
that required steps remain, so the run is replayed only when they leave a doubt.
"""

from collections.abc import Iterator

from waypost.application.hooks.briefing import quoted
from waypost.application.workspace import Workspace
from waypost.domain.workflow.graph import Node
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Step
from waypost.projections.runs.summary import RunSummary

MAX_NAMED = 8


def objection(workspace: Workspace, run: RunSummary) -> str | None:
    """Return why the agent must go on. None if nothing required is left, or if the run is
    waiting."""
    process = workspace.pinned.get(run.digest)
    if not isinstance(process, Process):
        return None
    left = surely_left(process, run)
    is_whole = not left or names_all(process)
    if not left:
        from waypost.application.hooks.replaying import steps_left

        if not (left := steps_left(workspace, run.run_id)):
            return None
    names = ", ".join(quoted(name) for name in left[:MAX_NAMED])
    if len(left) > MAX_NAMED:
        names += f" and {len(left) - MAX_NAMED:,} more"
    if not is_whole:
        names += ", and perhaps others"
    return (
        f"Waypost run {run.run_id} is under enforce, and required steps remain: {names}. "
        "Call get_status with that run_id and go on. If you need the person first, say what for "
        "and stop again. If the work is dropped, call finish_run with outcome 'abandoned'."
    )


def surely_left(process: Process, run: RunSummary) -> list[str]:
    """Required steps from the lead agent's current one on, leaving out any that may be skipped."""
    visits = run.visits.at_work().values()
    current = [process.nodes[visit.step] for visit in visits if not visit.claimed]
    if any(node.step.needs_confirmation for node in current):
        return []
    ahead = (step for node in current if not node.step.waits for step in _from(node))
    return list(dict.fromkeys(node.step.name for node in ahead if node.step.required))


def names_all(process: Process) -> bool:
    """Whether `surely_left` finds every required step that a replay would."""
    return process.is_linear and not any(map(_is_conditional, process.steps))


def _from(current: Node) -> Iterator[Node]:
    """A step, and the unconditional steps that must wait for it or for a group around it."""
    if not current.children:
        yield current
    for node in current.lineage():
        if node.parent:
            for slot in sorted(node.downstream()):
                yield from _unconditional(node.parent.children[slot])


def _unconditional(node: Node) -> Iterator[Node]:
    if not _is_conditional(node.step):
        if not node.children:
            yield node
        for child in node.children:
            yield from _unconditional(child)


def _is_conditional(step: Step) -> bool:
    return bool(step.when) or step.reads_context
