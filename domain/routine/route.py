"""Which step comes next: the written order, loops, and the parts of a chain."""

from collections.abc import Callable
from functools import reduce

from waypost.domain.core.events import (
    ActionOpened,
    BehaviorCompleted,
    Event,
    RunFinished,
    StepSkipped,
)
from waypost.domain.routine.events import CheckDue, LoopLeft, LoopRepeated, PassCompleted
from waypost.domain.routine.script import Step
from waypost.domain.routine.state import Routine, evolve

MAX_FAILURES_IN_A_ROW = 3


def then(run: Routine, events: list[Event], rest: Callable[[Routine], list[Event]]) -> list[Event]:
    """Return `events`, followed by what `rest` decides from the state after them."""
    return events + rest(reduce(evolve, events, run))


def enter_part(run: Routine, position: int, reason: str = "") -> list[Event]:
    script = run.definition
    if position == len(script.steps):
        return [RunFinished("success", reason, by_rule=True)]
    if script.part_at(position).gate is not None:
        return [CheckDue(script.steps[position].name, "gate")]
    return enter(run, position)


def enter(run: Routine, position: int) -> list[Event]:
    step = run.definition.steps[position]
    return [CheckDue(step.name, "skip")] if step.skip_if else open_step(step)


def open_step(step: Step) -> list[Event]:
    return [ActionOpened(step.name), *begin_try(step)]


def begin_try(step: Step) -> list[Event]:
    return [CheckDue(step.name, "until")] if step.until else begin_round(step)


def begin_round(step: Step) -> list[Event]:
    """Start a round of a step. One with a command needs no event, since sending is the default."""
    return [] if step.line else [CheckDue(step.name, "await")]


def after_gate(run: Routine, held: str) -> list[Event]:
    if not held:
        return enter(run, run.position)
    steps = run.definition.steps[run.position : run.part.stop]
    skipped = [StepSkipped(step.name, f"Past its gate: {held}", "rule") for step in steps]
    return [*skipped, *enter_part(run, run.part.stop)]


def leave(run: Routine) -> list[Event]:
    """Advance from the current step, which has ended."""
    step, part, following = run.current_step, run.part, run.position + 1
    stage_goes_on = following < part.stop and run.definition.steps[following].stage == step.stage
    ended: list[Event] = [BehaviorCompleted(step.stage)] if step.stage and not stage_goes_on else []
    if part.inner and run.position == part.start + part.inner.last:
        return [*ended, CheckDue(step.name, "inner")]
    return ended + _go(run, following - part.start)


def leave_failed(run: Routine, fault: str) -> list[Event]:
    step, inner = run.current_step, run.part.inner
    if step.aborts:
        return [RunFinished("failure", f"Step {step.name} failed: {fault}", by_rule=True)]
    if not inner or not run.in_inner_loop:
        return leave(run)
    if run.tally.in_a_row + 1 < MAX_FAILURES_IN_A_ROW:
        return [LoopRepeated("inner", after_failure=True), *_go(run, inner.first)]
    return then(run, [LoopLeft(forgiven=False)], lambda left: _go(left, inner.exit))


def after_inner(run: Routine, held: str) -> list[Event]:
    inner = run.part.inner
    assert inner
    if held:
        return then(run, [LoopLeft(forgiven=True)], lambda left: _go(left, inner.exit))
    return [LoopRepeated("inner"), *_go(run, inner.first)]


def after_outer(run: Routine, held: str) -> list[Event]:
    outer = run.part.outer
    assert outer
    if held:
        return _end_part(run, f"{held} holds")
    if limit := limit_reached(run):
        return _end_part(run, limit)
    return [LoopRepeated("outer"), *_go(run, outer.first)]


def limit_reached(run: Routine) -> str:
    outer, passes = run.part.outer, run.tally.passes
    if outer and outer.most is not None and passes >= outer.most:
        return f"max_iterations ({outer.most}) reached"
    return f"max_loops ({run.max_loops}) reached" if passes >= run.max_loops else ""


def _go(run: Routine, place: int) -> list[Event]:
    part = run.part
    if part.start + place < part.stop:
        return enter(run, part.start + place)
    return then(run, [PassCompleted()], _after_pass)


def _after_pass(run: Routine) -> list[Event]:
    outer = run.part.outer
    if not outer:
        return _end_part(run, "")
    return [CheckDue(run.current_step.name, "outer")] if outer.conditions else after_outer(run, "")


def _end_part(run: Routine, reason: str) -> list[Event]:
    if run.part.strict and run.tally.failures:
        return [
            RunFinished(
                "failure", f"Failed steps under strict_steps: {run.tally.failures}", by_rule=True
            )
        ]
    return enter_part(run, run.part.stop, reason)
