"""Slots that the user fills, corrects or takes back."""

from typing import Any

from waypost.domain.core.events import ActionClosed
from waypost.domain.dialogue.events import (
    CorrectionTooLate,
    FlowRewound,
    SlotRejected,
    SlotsCleared,
)
from waypost.domain.dialogue.exchange import Exchange, Ruling, Runaway
from waypost.domain.dialogue.moving import close, warn_of_open_action
from waypost.domain.dialogue.steps import Collect
from waypost.domain.dialogue.values import WANTED, convert


def give(talk: Exchange, slot: str, given: Any) -> bool:
    """Take a value for a slot of the top flow. Returns False if the slot already held it."""
    top, value = talk.top, convert(given, talk.top.flow.slots[slot].type)
    if value is not None and value == talk.value(slot):
        return False
    if not _go_back(talk, slot):
        return True
    accepted = _accepts(talk, slot, given, value)
    if accepted:
        talk.fill(slot, value, "user")
    elif slot in talk.top.slots:
        talk.emit(SlotsCleared((slot,)))
    if top.question and isinstance(top.step, Collect) and top.step.slot == slot:
        if accepted:
            close(talk, top.step, "claimed")
        else:
            talk.emit(ActionClosed(top.step.name, "failed", "claimed"))
    return True


def take_back(talk: Exchange, slot: str) -> None:
    if slot in talk.top.slots and _go_back(talk, slot):
        talk.emit(SlotsCleared((slot,)))


def too_late(talk: Exchange, slot: str, action: str) -> None:
    talk.emit(CorrectionTooLate(slot, action))
    talk.say(f"It is too late to change the {spoken(slot)}: that has already been acted on.")
    talk.warn(f"Too late to correct '{slot}': the confirmed action '{action}' has been run.")


def spoken(name: str) -> str:
    return name.replace("_", " ")


def _go_back(talk: Exchange, slot: str) -> bool:
    """Undo the steps that used a slot. Return False if it is too late for that."""
    savepoint = talk.top.savepoints.get(slot)
    if savepoint and savepoint.spent_by:
        too_late(talk, slot, savepoint.spent_by)
        return False
    if savepoint:
        warn_of_open_action(talk)
        talk.emit(FlowRewound(slot, talk.top.flow.name_at(savepoint.position)))
    return True


def _accepts(talk: Exchange, name: str, given: Any, value: Any) -> bool:
    slot = talk.top.flow.slots[name]
    if value is None:
        talk.emit(SlotRejected(name, talk.vault.seal(given, name)))
        _complain(talk, slot.complaint, WANTED[slot.type])
        talk.warn(f"'{name}' takes a value of type {slot.type}. {WANTED[slot.type]}")
        return False
    ruling = Ruling(True)
    if slot.validator:
        ruling = talk.outside.validate(talk.run.turns, slot.validator, value)
    talk.warn(ruling.warning)
    if not ruling.accepted:
        talk.emit(SlotRejected(name, talk.vault.seal(value, name), slot.validator))
        plain = ruling.complaint or f"That is not a valid {spoken(name)}."
        _complain(talk, "" if ruling.complaint else slot.complaint, plain)
    return ruling.accepted


def _complain(talk: Exchange, template: str, otherwise: str) -> None:
    try:
        talk.say(talk.render(template) or otherwise)
    except Runaway:
        talk.say(otherwise)
