"""Which steps the rules skip, given what is known when each is reached."""

from waypost.domain.core.events import StepSkipped
from waypost.domain.workflow.progress import has
from waypost.domain.workflow.steps import Step
from waypost.domain.workflow.v1.state import Workflow


def skip_by_rule(run: Workflow, position: int, waived: tuple[str, ...] = ()) -> StepSkipped | None:
    step = run.definition.steps[position]
    reasons, missing = objections(run, position, waived)
    return StepSkipped(step.name, "; ".join(reasons), "rule", missing) if reasons else None


def objections(
    run: Workflow, position: int, waived: tuple[str, ...] = ()
) -> tuple[list[str], tuple[str, ...]]:
    """Return each reason to skip a step, and any missing context that is among the reasons."""
    if run.is_gate(position):
        return [], ()
    step = run.definition.steps[position]
    missing = _blocking(run, step) if step.needs else ()
    reasons = [f"Skip condition met: {flag}" for flag in step.skip_flags if flag in run.context]
    if run.servers is not None:
        reasons += [f"Missing MCP server: {s}" for s in step.servers if s not in run.servers]
    if missing:
        reasons += [f"Missing context: {name}" for name in missing]
    if step.name in waived:
        reasons.append("Skipped by the project's execution settings")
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
