"""Moving from one step to another: which steps are skipped, and the verdict on the move."""

from waypost.domain.core.errors import Departure
from waypost.domain.core.events import (
    ActionOpened,
    BehaviorCompleted,
    Event,
    RunFinished,
    StepSkipped,
)
from waypost.domain.core.run import judge
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.progress import has
from waypost.domain.workflow.v1.skipping import skip_by_rule
from waypost.domain.workflow.v1.state import Workflow, evolve


def travel(
    run: Workflow, target: int, reason: str, waived: tuple[str, ...] = ()
) -> tuple[list[Event], Workflow]:
    """Skip steps until one at or after `target` can run. A gate on the way stops the jump."""
    process = run.definition
    passed: list[Event] = []
    while run.position < len(process.steps) and not run.is_gate(run.position):
        skip = None if run.step else skip_by_rule(run, run.position, waived)
        if skip is None:
            if run.position >= target:
                break
            skip = StepSkipped(run.current_step.name, reason, "caller")
        run = evolve(run, skip)
        passed += [skip, *stage_end(run)]
    return passed, run


def forward(run: Workflow, target: int, waived: tuple[str, ...] = ()) -> list[Event]:
    """Go on to `target`, or the first step after it that can run."""
    passed, there = travel(run, target, "Jumped over", waived)
    if there.step:
        return []
    landing = there.definition.name_at(there.position)
    jumped = skipped_by_caller(run, passed, landing)
    return [*passed, *judge(run, (jumped[0] if jumped else landing,), landing), arrive(there)]


def back(run: Workflow, position: int) -> list[Event]:
    """Leave the current step unclosed and reopen an earlier one."""
    step, current = run.definition.steps[position], run.current_step.name
    if run.mode is Mode.ENFORCE:
        raise Departure(
            "Out of order",
            f"Going back to '{step.name}' is not allowed under enforce. Finish '{current}'.",
            attempted=step.name,
            allowed=[current],
        )
    return [*judge(run, (current,), step.name), ActionOpened(step.name, run.lacks(step))]


def arrive(run: Workflow, feedback: str = "") -> Event:
    if run.position == len(run.definition.steps):
        return RunFinished(None)
    step = run.current_step
    return ActionOpened(step.name, run.lacks(step) if step.needs else (), feedback)


def stage_end(run: Workflow) -> list[Event]:
    """Mark the end of the stage just left, unless nothing in it was done."""
    process, left = run.definition, run.position - 1
    stage = process.steps[left].stage
    if stage and process.ends_stage(left) and any(has(run.closed, n) for n in process.spans[stage]):
        return [BehaviorCompleted(stage)]
    return []


def skipped_by_caller(run: Workflow, passed: list[Event], attempted: str) -> list[str]:
    """List the steps that the caller chose to skip, refusing those that enforce protects."""
    process = run.definition
    names = [e.step for e in passed if isinstance(e, StepSkipped) and e.by == "caller"]
    if run.mode is Mode.ENFORCE:
        for name in names:
            required = process.steps[process.positions[name]].required
            if required or not process.allow_skipping:
                why = "is required" if required else "is in a workflow that allows no skipping"
                raise Departure(
                    "Step required",
                    f"'{name}' {why}, and this run is under enforce. Do '{names[0]}' next.",
                    attempted=attempted,
                    allowed=names[:1],
                )
    return names
