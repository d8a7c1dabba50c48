"""Which steps the rules skip, given what is known when each is reached."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from waypost.domain.core.events import StepSkipped
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.flow.conditions import IS_FALSE, is_surely_false, is_true, why_false
from waypost.domain.workflow.graph import Instance, Node
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.progress import Ending, has
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Step

SkippedBy = Literal["caller", "condition", "route", "flag", "context"]
"""An author chose a `condition`, a `route` or a `flag`. The caller says what `context` it has."""

_FLAG = "Skip condition met: "


def skipped_by(skipped: Ending) -> SkippedBy:
    if skipped.by_caller:
        return "caller"
    if skipped.note.startswith(IS_FALSE):
        return "condition"
    if skipped.note.startswith(_FLAG):
        return "flag"
    return "route" if skipped.note.startswith("'") else "context"


def by_condition(run: Workflow, instance: Instance) -> StepSkipped | None:
    """The skip of a step whose `when` is false. Raises `Fault`."""
    if (when := instance.step.when) is None:
        return None
    names = Names(run, instance, before=True)
    if run.holds_gate(instance.node):
        false = is_surely_false(when, names)
    else:
        false = not is_true("when", when, names)
    reason = why_false(when, names) if false else ""
    return StepSkipped(instance.step.name, reason, "rule", instance=instance.key) if false else None


def by_context(
    run: Workflow, instance: Instance, key: str, waived: tuple[str, ...] = ()
) -> StepSkipped | None:
    reasons, missing = objections(run, instance.node, waived)
    if not reasons:
        return None
    return StepSkipped(instance.step.name, "; ".join(reasons), "rule", missing, key)


def objections(
    run: Workflow, node: Node, waived: tuple[str, ...] = ()
) -> tuple[list[str], tuple[str, ...]]:
    """Return each reason in the context to skip a step, and the context that it lacks.

    The caller declares its own context, so under `enforce` missing context never skips a required
    check.
    """
    step = node.step
    if not (step.reads_context or waived) or run.holds_gate(node):
        return [], ()
    may_lack = not (run.mode is Mode.ENFORCE and node.holds_required_check)
    missing = _blocking(run, step) if step.needs and may_lack else ()
    reasons = [_FLAG + flag for flag in step.skip_flags if flag in run.context]
    if run.servers is not None and may_lack:
        reasons += [f"Missing MCP server: {s}" for s in step.servers if s not in run.servers]
    reasons += [f"Missing context: {name}" for name in missing]
    if step.name in waived:
        reasons.append("Skipped by the project's execution settings")
    return reasons, missing


def forecast(run: Workflow) -> Iterator[tuple[Step, list[str], tuple[str, ...]]]:
    """Yield each remaining step with the reasons to skip it, assuming that all others pass."""
    root, ended = run.definition.root, run.scopes[""].ended
    under_way = {each.node for v in run.active.values() for each in v.instance.lineage()}
    pending = [child for child in reversed(root.children) if not has(ended, child.slot)]
    while pending:
        node = pending.pop()
        reasons, missing = ([], ()) if node in under_way else _foreseen(run, node)
        if reasons:
            run = replace(run, skipped=run.skipped | node.leaf_bits)
            leaves = run.definition.leaves[node.leaves.start : node.leaves.stop]
            yield from ((step, reasons, missing) for step in leaves)
        elif node.children:
            pending += reversed(node.children)
        else:
            yield node.step, [], ()
            if node.step.outputs:
                run = replace(run, context=run.context.union(node.step.outputs))


def _foreseen(run: Workflow, node: Node) -> tuple[list[str], tuple[str, ...]]:
    reasons, missing = objections(run, node)
    if (when := node.step.when) and not node.depth:
        names = Names(run, node.only, before=True, cautious=True)
        reasons += [why_false(when, names)] if is_surely_false(when, names) else []
    return reasons, missing


def _blocking(run: Workflow, step: Step) -> tuple[str, ...]:
    if run.strict or run.definition.strict:
        return run.lacks(step)
    if step.required:
        return ()
    producers = run.definition.producers
    return tuple(
        name
        for name in run.lacks(step)
        if any(has(run.skipped, position) for position in producers.get(name, ()))
    )
