"""The commands that answer the current flow: values, a yes or a no, and an action's result."""

from collections.abc import Sequence
from itertools import dropwhile

from waypost.domain.core.events import StepSkipped
from waypost.domain.dialogue import actions
from waypost.domain.dialogue.events import ConfirmationAnswered
from waypost.domain.dialogue.exchange import Exchange
from waypost.domain.dialogue.filling import give, take_back, too_late
from waypost.domain.dialogue.frame import Frame
from waypost.domain.dialogue.intents import Intent
from waypost.domain.dialogue.moving import abandon, close, drop, jump, leave
from waypost.domain.dialogue.scope import Invalid, listed
from waypost.domain.dialogue.script import Flow
from waypost.domain.dialogue.steps import Collect, Confirm
from waypost.domain.dialogue.values import convert

KINDS = ("action_result", "skip_slot", "set_slot", "clear_slot", "affirm", "deny")


def answer(talk: Exchange, intents: Sequence[Intent], shown: Frame | None) -> bool:
    """Apply answers to the top flow, and return whether it now has work to do.

    `shown` is that flow if the last reply was about it. A yes or no is applied last, wherever it
    comes in the turn, because a change to any slot makes the question that it answers obsolete.
    """
    results = [intent for intent in intents if intent.type == "action_result"]
    for result in results:
        _take_result(talk, result, shown)
    changed = False
    for intent in intents:
        if intent.type == "skip_slot":
            _skip(talk, intent)
    for intent in intents:
        if intent.type in ("set_slot", "clear_slot") or (intent.type == "deny" and intent.name):
            named_again = intent.type == "deny" and any(
                other.type == "set_slot" and other.name == intent.name for other in intents
            )
            changed |= named_again or _change(talk, intent)
    said = {intent.type == "affirm" for intent in intents if intent.type in ("affirm", "deny")}
    if len(said) > 1:
        raise Invalid("A turn cannot both affirm and deny.")
    affirmed = bool(said) and _yes_or_no(talk, said.pop(), shown, changed)
    return affirmed or bool(results)


def require_slot(flow: Flow, slot: str) -> None:
    if slot not in flow.slots:
        why = "is filled only by the flow itself" if slot in flow.known else "is no slot"
        raise Invalid(
            f"In '{flow.name}', '{slot:.100}' {why}. The user can give: {listed([*flow.slots])}."
        )


def _change(talk: Exchange, intent: Intent) -> bool:
    top, ended, slot = talk.run.top, talk.run.ended, intent.name
    if not any(slot in frame.flow.slots for frame in talk.run.stack):
        if ended and slot in ended.flow.slots:
            too_late(talk, slot, ended.acted)
            return True
    elif (
        top
        and slot not in top.flow.slots
        and (slot in top.flow.shared or slot not in top.flow.known)
    ):
        return _change_in_caller(talk, intent)
    if top is None:
        raise Invalid("No flow is active, so there is no slot to change.")
    require_slot(top.flow, slot)
    if slot in top.slots and top.slots[slot].source == "action" and slot not in top.savepoints:
        raise Invalid(f"'{slot}' holds an action's output, which the user cannot replace.")
    if intent.type == "set_slot":
        return give(talk, slot, intent.value)
    take_back(talk, slot)
    return True


def _change_in_caller(talk: Exchange, intent: Intent) -> bool:
    """Correct a slot of a flow that called this one. Rewinding that flow repeats the call."""
    slot, task = intent.name, talk.run.stack[talk.run.task_start :]
    owners = [(n, frame) for n, frame in enumerate(reversed(task)) if slot in frame.flow.slots]
    if not owners:
        below = dropwhile(lambda frame: slot not in frame.flow.slots, reversed(talk.run.stack))
        paused = next(frame.flow.name for frame in below if not frame.called)
        raise Invalid(
            f"'{slot}' belongs to the paused flow '{paused}'. To go back to it, put "
            f'{{"type": "start_flow", "flow_name": "{paused}"}} first in the same turn.'
        )
    above, owner = owners[0]
    if slot not in owner.savepoints or slot not in owner.slots:
        raise Invalid(f"'{slot}' can be given once '{talk.top.flow.name}' has ended.")
    held = talk.vault.open(owner.slots[slot].value)
    if intent.type == "set_slot" and convert(intent.value, owner.flow.slots[slot].type) == held:
        return False
    if action := owner.savepoints[slot].spent_by:
        too_late(talk, slot, action)
        return True
    drop(talk, above, "cancelled")
    return _change(talk, intent)


def _yes_or_no(talk: Exchange, yes: bool, shown: Frame | None, changed: bool) -> bool:
    step = shown.step if shown and shown.question else None
    if shown and isinstance(step, Collect) and step.slot in shown.flow.yes_or_no:
        if not changed:
            give(talk, step.slot, "yes" if yes else "no")
        return False
    if not isinstance(step, Confirm):
        if changed and not yes:
            return False
        raise Invalid("No confirmation has been shown to the user, so there is none to answer.")
    if changed:
        if yes:
            talk.warn("The affirm did not count, as the turn also changed a slot. Ask again.")
        return False
    talk.emit(ConfirmationAnswered(step.name, yes))
    close(talk, step, "claimed", step.then)
    if step.slot:
        talk.fill(step.slot, yes, "confirmation")
    if yes or step.on_deny is not None:
        jump(talk, step, step.jump if yes else step.on_deny)
    else:
        abandon(talk, "denied")
        talk.say("All right, I have not gone ahead with that.")
    return yes


def _skip(talk: Exchange, intent: Intent) -> None:
    top = talk.run.top
    step = top.step if top and top.question else None
    if not isinstance(step, Collect) or intent.name not in ("", step.slot):
        raise Invalid("Only the slot that has just been asked for can be skipped.")
    if talk.top.flow.slots[step.slot].required:
        raise Invalid(f"'{step.slot}' is required, so it cannot be skipped.")
    leave(talk, step, StepSkipped(step.name, "the user left it out", "caller"))


def _take_result(talk: Exchange, intent: Intent, shown: Frame | None) -> None:
    asked = talk.top.request if shown else None
    if asked is None or intent.name not in ("", asked.action):
        raise Invalid("No such action is waiting for a result.")
    if isinstance(intent.value, str):
        actions.fail(talk, intent.value, "claimed")
    else:
        actions.succeed(talk, intent.value, "claimed")
