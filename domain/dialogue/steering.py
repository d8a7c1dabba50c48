"""The commands that change the subject: starting and ending flows, and digressions."""

from collections.abc import Sequence
from typing import NoReturn

from waypost.domain.core.errors import Departure, LimitExceeded
from waypost.domain.core.events import RunPaused
from waypost.domain.core.vocabulary import Mode
from waypost.domain.dialogue.answering import require_slot
from waypost.domain.dialogue.events import FlowQueued, FlowResumed, FlowStarted, HandedOff
from waypost.domain.dialogue.exchange import Exchange
from waypost.domain.dialogue.expressions import holds, names
from waypost.domain.dialogue.filling import spoken
from waypost.domain.dialogue.intents import Intent
from waypost.domain.dialogue.moving import abandon
from waypost.domain.dialogue.scope import BUILT_IN, MAX_NAMED, Invalid, available_actions, listed
from waypost.domain.dialogue.script import Flow
from waypost.domain.dialogue.state import Dialogue
from waypost.domain.dialogue.steps import Collect

KINDS = ("start_flow", "cancel_flow", "complete_flow", "restart")


def start(talk: Exchange, name: str, before: Dialogue) -> None:
    """Pause the current flow and start another, or resume that one if it is paused."""
    run = talk.run
    if run.top and before.top and run.mode is Mode.ENFORCE and name not in BUILT_IN:
        _depart(before, name)
    if any(frame.flow.name == name and not frame.called for frame in run.stack):
        talk.emit(FlowResumed(name))
    else:
        _require_room(talk)
        _require_open(talk, name)
        talk.emit(FlowStarted(name))


def queue(talk: Exchange, name: str, answers: Sequence[Intent]) -> None:
    for intent in answers:
        if intent.type != "set_slot":
            raise Invalid(f"'{name}' has not begun, so it takes no {intent.type}.")
        require_slot(talk.run.definition.flows[name], intent.name)
    _require_room(talk)
    _require_open(talk, name)
    slots = {intent.name: intent.value for intent in answers}
    talk.emit(FlowQueued(name, talk.vault.seal(slots, "slots")))


def end(talk: Exchange, intent: Intent, before: Dialogue) -> None:
    top = talk.run.top
    if top is None:
        talk.say("Nothing is in progress. What can I do for you?")
    elif intent.type == "restart":
        talk.emit(FlowStarted(abandon(talk, "restarted").name))
        talk.say("Let's start again.")
    elif intent.type == "complete_flow":
        if talk.run.mode is Mode.ENFORCE:
            _depart(before, intent.type)
        abandon(talk, "closed")
    else:
        abandon(talk, "cancelled")
        stands = "I have stopped here. That does not undo what was already under way."
        talk.say(stands if top.acted or top.in_doubt else "All right, that is cancelled.")


def aside(talk: Exchange, intent: Intent) -> None:
    """Handle a digression, which changes no flow. Any open question is then asked again."""
    top = talk.run.top
    match intent.type:
        case "handoff":
            talk.emit(HandedOff(talk.vault.seal(intent.value, "reason")), RunPaused("handoff"))
            talk.say("I am handing you over to a person.")
        case "name_action" if top and intent.name in top.flow.actions:
            talk.warn(f"'{intent.name}' runs when the flow reaches its step, and not before.")
        case "name_action":
            raise Invalid(f"'{intent.name}' is an action of a flow that is not in hand.")
        case "clarify" if top:
            awaited = top.step.slot if isinstance(top.step, Collect) else ""
            about = intent.value if intent.value in top.flow.slots else awaited
            slot = top.flow.slots.get(about)
            need = (
                f"I need the {spoken(about)} for this" if slot else "We are in the middle of this"
            )
            talk.say((slot and slot.description) or f"{need}: {_purpose(top.flow)}")
        case "help" | "clarify":
            flows = list(talk.run.definition.offered.values())[:MAX_NAMED]
            talk.say("\n".join(["I can help with:", *(f"- {_purpose(flow)}" for flow in flows)]))
        case "chitchat" if top is None:
            talk.say("What can I do for you?")


def _purpose(flow: Flow) -> str:
    return flow.description or spoken(flow.name)


def _require_room(talk: Exchange) -> None:
    most = talk.outside.limits.nesting
    if len(talk.run.stack) + len(talk.run.queue) >= most:
        raise LimitExceeded("nesting", most, "The number of unfinished flows")


def _require_open(talk: Exchange, name: str) -> None:
    if (guard := talk.run.definition.flows[name].guard) is None:
        return
    shared = talk.run.shared_slots
    if not holds(
        guard, lambda slot: talk.vault.open(shared[slot].value) if slot in shared else None
    ):
        read = listed(list(dict.fromkeys(names(guard))))
        why = (
            "only another flow enters it" if read == "none" else f"its condition on {read} is false"
        )
        raise Invalid(f"'{name}' cannot be started, since {why}.")


def _depart(run: Dialogue, attempted: str) -> NoReturn:
    message = "In enforce mode the flow in hand must first be finished or cancelled."
    raise Departure("Flow unfinished", message, attempted, available_actions(run))
