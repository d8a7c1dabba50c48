"""A conversation's state. Its values stay encrypted, so it can be folded without the key."""

from msgspec import field
from msgspec.structs import replace

from waypost.domain.core import events as core
from waypost.domain.core import run as any_run
from waypost.domain.core.run import Run
from waypost.domain.dialogue import events
from waypost.domain.dialogue.events import Sealed
from waypost.domain.dialogue.frame import Filled, Frame
from waypost.domain.dialogue.script import Script


class Dialogue(Run, frozen=True, kw_only=True):
    definition: Script
    conversation_id: Sealed | None = None
    stack: tuple[Frame, ...] = ()
    queue: tuple[events.FlowQueued, ...] = ()
    ended: Frame | None = None
    """The last ended flow that ran a confirmed action. It is used to explain a late correction."""

    left: dict[str, Filled] = field(default_factory=dict)
    """The shared slots, as flows that have ended or been paused left them."""

    turns: int = 0
    requests: int = 0
    handed_off: bool = False
    erased: bool = False

    # These cover only the latest turn, so that the state does not grow with the conversation.
    messages: tuple[Sealed, ...] = ()
    warnings: tuple[str, ...] = ()
    results: dict[str, dict[str, Filled]] = field(default_factory=dict)
    steps_taken: int = 0
    stopped: events.LimitReached | None = None

    @property
    def top(self) -> Frame | None:
        return self.stack[-1] if self.stack else None

    @property
    def shared_slots(self) -> dict[str, Filled]:
        return self.top.written_to(self.left) if self.top else self.left

    @property
    def task_start(self) -> int:
        """The stack index of the flow that the user started. Those above it were called by
        flows."""
        return next(n for n in reversed(range(len(self.stack))) if not self.stack[n].called)


def evolve(run: Dialogue, event: core.Event) -> Dialogue:
    run = _evolve_conversation(run, event)
    if run.stack and (top := _evolve_frame(run.stack[-1], event)) is not run.stack[-1]:
        run = replace(run, stack=(*run.stack[:-1], top))
    return any_run.evolve(run, event)


def _evolve_conversation(run: Dialogue, event: core.Event) -> Dialogue:
    match event:
        case events.MessageSent(text):
            return replace(run, messages=(*run.messages, text))
        case core.ActionClosed() | core.StepSkipped():
            return replace(run, steps_taken=run.steps_taken + 1)
        case events.TurnTaken():
            fresh = replace(run, messages=(), warnings=(), steps_taken=0, stopped=None)
            return replace(fresh, results={}, turns=run.turns + 1, handed_off=False)
        case events.FlowStarted(flow, called, queued):
            frame = Frame(run.definition.flows[flow], called)
            left, names = run.shared_slots, frame.flow.shared
            frame = replace(frame, slots={name: left[name] for name in names if name in left})
            stack = (*_paused(run.stack), frame)
            return replace(run, stack=stack, left=left, queue=run.queue[queued:])
        case core.BehaviorCompleted(flow):
            return replace(run, results=run.results | {flow: run.stack[-1].slots})
        case events.FlowEnded():
            resets = run.stack[-1].flow.resets
            left = {name: filled for name, filled in run.shared_slots.items() if name not in resets}
            return _caught_up(_popped(run), left)
        case events.FlowResumed(flow):
            raised = replace(run, stack=_raised(_paused(run.stack), flow))
            return _caught_up(raised, run.shared_slots)
        case events.FlowQueued():
            return replace(run, queue=(*run.queue, event))
        case events.ActionRequested(action, number):
            paused, task = run.stack[: run.task_start], run.stack[run.task_start :]
            if _is_confirmed(task):
                task = tuple(frame.spent(action) for frame in task)
            return replace(run, stack=paused + task, requests=max(run.requests, number))
        case events.CallerWarned(warning):
            return replace(run, warnings=(*run.warnings, warning))
        case events.ConversationOpened(conversation_id):
            return replace(run, conversation_id=conversation_id)
        case events.HandedOff():
            return replace(run, handed_off=True)
        case events.LimitReached():
            return replace(run, stopped=event, queue=())
        case core.RunErased():
            return replace(run, erased=True)
    return run


def _evolve_frame(frame: Frame, event: core.Event) -> Frame:
    step = frame.step
    match event:
        case core.ActionOpened() if step:
            return frame.with_savepoints(step)
        case core.ActionClosed(result="passed") | core.StepSkipped() if step:
            return frame.with_savepoints(step).at(step.then)
        case events.Jumped(to):
            return frame.at(frame.flow.positions[to])
        case events.MessageSent(text, question=True):
            return replace(frame, question=text)
        case events.SlotFilled(slot, value, source):
            return replace(frame, slots=frame.slots | {slot: Filled(value, source)})
        case events.SlotsCleared(slots):
            return frame.without(slots)
        case events.FlowRewound(slot):
            return frame.rewound(slot)
        case events.ConfirmationAnswered(_, affirmed):
            return replace(frame, affirmed=affirmed)
        case events.ActionRequested():
            return replace(frame, request=event, error=None)
        case events.ActionFailed(number, error) if frame.request and frame.request.number == number:
            return replace(frame, error=error)
    return frame


def _is_confirmed(task: tuple[Frame, ...]) -> bool:
    """Whether the user has confirmed the next action.

    A yes covers the next action, and later ones too unless another confirmation lies ahead.
    """
    asks_again = any(frame.position <= frame.flow.last_confirmation for frame in task)
    return any(frame.affirmed or (frame.acted and not asks_again) for frame in task)


def _popped(run: Dialogue) -> Dialogue:
    top, below, ended = run.stack[-1], run.stack[:-1], run.ended
    if top.called and top.affirmed:  # an unused yes applies to the calling flow's action
        below = (*below[:-1], replace(below[-1], affirmed=True))
    if ended and not top.flow.slots.keys().isdisjoint(ended.flow.slots):
        ended = None  # a correction would now be about this flow
    return replace(run, stack=below, ended=top if top.acted else ended)


def _caught_up(run: Dialogue, left: dict[str, Filled]) -> Dialogue:
    """Update the flow that is back on top with other flows' changes to its shared slots."""
    stack = (*run.stack[:-1], run.stack[-1].read_from(left)) if run.stack else ()
    return replace(run, stack=stack, left=left)


def _paused(stack: tuple[Frame, ...]) -> tuple[Frame, ...]:
    """Clear the top flow's question, so that a later yes cannot be taken as its answer."""
    return (*stack[:-1], replace(stack[-1], question=None)) if stack else ()


def _raised(stack: tuple[Frame, ...], flow: str) -> tuple[Frame, ...]:
    """Move a flow that the user started to the top, along with those that it called."""
    start = max(n for n, frame in enumerate(stack) if frame.flow.name == flow and not frame.called)
    end = next((n for n in range(start + 1, len(stack)) if not stack[n].called), len(stack))
    return stack[:start] + stack[end:] + stack[start:end]
