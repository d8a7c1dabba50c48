"""Leaving a step, and leaving a flow."""

from collections.abc import Iterable

from waypost.domain.core.events import ActionClosed, BehaviorCompleted, StepSkipped
from waypost.domain.core.vocabulary import Evidence
from waypost.domain.dialogue.events import Ending, FlowEnded, Jumped, SlotsCleared
from waypost.domain.dialogue.exchange import Exchange
from waypost.domain.dialogue.script import Flow
from waypost.domain.dialogue.steps import Collect, Confirm, Loop, Step


def close(talk: Exchange, step: Step, evidence: Evidence, to: int | None = None) -> None:
    leave(talk, step, ActionClosed(step.name, "passed", evidence), to)


def leave(
    talk: Exchange, step: Step, how: ActionClosed | StepSkipped, to: int | None = None
) -> None:
    """Go on to the next step, or to the target given, or to the step's own `jump_to`."""
    talk.emit(how)
    jump(talk, step, step.jump if to is None else to)


def jump(talk: Exchange, step: Step, to: int | None) -> None:
    if to is None:
        return
    flow = talk.top.flow
    origin = flow.positions[step.name]
    if to <= origin and not _continues_loop(flow, origin, to):
        forget(talk, range(to, origin + 1))
    if to != talk.top.position:
        talk.emit(Jumped(flow.name_at(to)))


def forget(talk: Exchange, positions: Iterable[int]) -> None:
    """Clear the slots that these steps ask for, except unused values that the user volunteered."""
    top = talk.top
    steps = [top.flow.steps[position] for position in positions]
    asked = dict.fromkeys(step.slot for step in steps if isinstance(step, Collect | Confirm))
    used = [
        slot
        for slot in asked
        if slot in top.slots and (slot in top.savepoints or top.slots[slot].source != "user")
    ]
    if used:
        talk.emit(SlotsCleared(tuple(used)))


def complete(talk: Exchange, how: Ending = "completed") -> None:
    if talk.top.called and talk.top.affirmed is False:
        # The caller cannot see this flow's slots, so it would go on as if the answer were yes.
        abandon(talk, "denied")
    else:
        talk.emit(BehaviorCompleted(talk.top.flow.name), FlowEnded(talk.top.flow.name, how))


def abandon(talk: Exchange, how: Ending) -> Flow:
    """End the top flow and every flow that called it. Returns the one that the user started."""
    task = talk.run.stack[talk.run.task_start :]
    drop(talk, len(task), how)
    return task[0].flow


def drop(talk: Exchange, flows: int, how: Ending) -> None:
    top = talk.top
    warn_of_open_action(talk)
    if top.step and top.step.name == talk.run.step:
        talk.emit(StepSkipped(top.step.name, f"the flow was {how}", "caller"))
    talk.emit(*(FlowEnded(frame.flow.name, how) for frame in reversed(talk.run.stack[-flows:])))


def warn_of_open_action(talk: Exchange) -> None:
    if request := talk.top.request:
        talk.warn(
            f"'{request.action}' had been started, and leaving its step does not undo it. "
            "Find out whether it took effect."
        )


def _continues_loop(flow: Flow, origin: int, to: int) -> bool:
    """Whether a jump returns to a loop's test, which must still see the last pass's answers."""
    target = flow.steps[to]
    return isinstance(target, Loop) and origin in target.body
