"""Running steps until one needs the user or an action's result."""

from waypost.domain.core.events import ActionClosed, ActionOpened, StepSkipped
from waypost.domain.core.vocabulary import Mode
from waypost.domain.dialogue import actions
from waypost.domain.dialogue.events import FlowStarted, Jumped, LimitReached, SlotsCleared
from waypost.domain.dialogue.exchange import Exchange, Runaway
from waypost.domain.dialogue.expressions import evaluate, holds
from waypost.domain.dialogue.filling import give
from waypost.domain.dialogue.moving import abandon, close, complete, forget, jump, leave
from waypost.domain.dialogue.steps import (
    Act,
    Assign,
    Branch,
    Collect,
    Confirm,
    Enter,
    Loop,
    Say,
    Step,
)
from waypost.domain.dialogue.values import PLACEHOLDER, as_text


def advance(talk: Exchange) -> None:
    try:
        while _go_on(talk):
            pass
    except Runaway as runaway:
        (limit,) = runaway.args
        talk.emit(LimitReached(limit, getattr(talk.outside.limits, limit), talk.top.flow.name))
        abandon(talk, "stopped")
        talk.say("Something went wrong, and I had to stop.")
    if talk.run.step and not talk.run.stack:
        talk.emit(StepSkipped(talk.run.step, "the flow went another way", "rule"))


def _go_on(talk: Exchange) -> bool:
    """Advance the top flow by one step. Return False when it has to wait."""
    top = talk.run.top
    if top is None:
        return _start_queued(talk)
    match step := top.step:
        case None:
            complete(talk)
        case Confirm() | Collect() if isinstance(step, Confirm) or step.slot not in top.slots:
            if talk.run.mode is not Mode.ENFORCE and _start_queued(talk):
                return True
            question = talk.render(step.question)
            _open(talk, step)
            talk.say(question, question=True)
            return False
        case Act() if top.request:
            _open(talk, step)
            return False
        case _ if talk.run.steps_taken >= talk.outside.limits.automatic_steps:
            raise Runaway("automatic_steps")
        case Act():
            actions.request(talk, step)
            return False
        case _:
            _run(talk, step)
    return True


def _run(talk: Exchange, step: Step) -> None:
    match step:
        case Collect():
            leave(talk, step, StepSkipped(step.name, "the slot was already filled", "rule"))
        case Say():
            talk.say(talk.render(step.message))
            close(talk, step, "observed")
        case Branch():
            value = evaluate(step.subject, talk.value)
            arm = next((case.target for case in step.cases if case.matches(value)), None)
            close(talk, step, "observed", arm)
        case Assign() if step.condition and not holds(step.condition, talk.value):
            leave(talk, step, StepSkipped(step.name, "its condition does not hold", "rule"))
        case Assign():
            talk.emit(ActionClosed(step.name, "passed", "observed"))
            for slot, value in step.values.items():
                _assign(talk, slot, value)
            jump(talk, step, step.jump)
        case Loop() if holds(step.condition, talk.value):
            talk.emit(ActionClosed(step.name, "passed", "observed"))
            forget(talk, step.body)
            talk.emit(Jumped(talk.top.flow.name_at(step.body[0])))
        case Loop():
            close(talk, step, "observed")
        case Enter():
            _enter(talk, step)


def _assign(talk: Exchange, slot: str, value: object) -> None:
    if isinstance(value, str):
        whole = PLACEHOLDER.fullmatch(value)
        if whole and whole["slot"] in talk.top.flow.known:
            value = talk.value(whole["slot"])
            talk.counted(as_text(value))
        else:
            value = talk.render(value)
    else:
        talk.counted(as_text(value))
    if value is not None:
        talk.fill(slot, value, "flow")
    elif slot in talk.top.slots:
        talk.emit(SlotsCleared((slot,)))


def _enter(talk: Exchange, step: Enter) -> None:
    if step.returns and len(talk.run.stack) >= talk.outside.limits.nesting:
        raise Runaway("nesting")
    called = step.returns or (talk.top.called and talk.top.affirmed is not False)
    close(talk, step, "observed")
    if not step.returns:
        complete(talk, "linked")
    talk.emit(FlowStarted(step.flow, called))


def _open(talk: Exchange, step: Step) -> None:
    if talk.run.step != step.name or not (talk.top.question or talk.top.request):
        talk.emit(ActionOpened(step.name))


def _start_queued(talk: Exchange) -> bool:
    if not talk.run.queue:
        return False
    queued = talk.run.queue[0]
    talk.emit(FlowStarted(queued.flow, queued=True))
    for slot, value in talk.vault.open(queued.slots).items():
        give(talk, slot, value)
    return True
