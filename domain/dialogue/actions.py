"""Requesting an action, and recording its result."""

from collections.abc import Mapping
from typing import Any

from waypost.domain.core.events import ActionClosed, ActionOpened
from waypost.domain.core.vocabulary import Evidence
from waypost.domain.dialogue.events import (
    ActionAnswered,
    ActionFailed,
    ActionRequested,
    SlotsCleared,
)
from waypost.domain.dialogue.exchange import Exchange
from waypost.domain.dialogue.moving import jump
from waypost.domain.dialogue.steps import Act


def request(talk: Exchange, step: Act) -> None:
    """Record that an action is to be run. A retry keeps the same number and inputs."""
    if earlier := talk.top.request:
        number, inputs = earlier.number, earlier.inputs
    else:
        names = talk.top.slots if step.inputs is None else step.inputs
        number = talk.run.requests + 1
        inputs = talk.vault.seal({name: talk.value(name) for name in names}, "inputs")
    handled = talk.outside.has_handler(talk.run.turns, step.action)
    talk.emit(
        ActionOpened(step.name),
        ActionRequested(step.action, number, inputs, "handler" if handled else "caller"),
    )


def succeed(talk: Exchange, outputs: Mapping[str, Any], evidence: Evidence) -> None:
    step, number = _current_action(talk)
    talk.emit(ActionAnswered(number, talk.vault.seal(outputs, "outputs")))
    filled = []
    for slot, fields in step.outputs.items():
        if step.is_partial and outputs.keys().isdisjoint(fields):
            continue
        value = next((outputs[field] for field in fields if outputs.get(field) is not None), None)
        if value is not None:
            talk.fill(slot, value, "action")
            filled.append(slot)
        elif slot in talk.top.slots and (
            step.is_partial or talk.top.slots[slot].source == "action"
        ):
            talk.emit(SlotsCleared((slot,)))
        if outputs.keys().isdisjoint(fields):
            talk.warn(f"'{step.action}' gave no output '{fields[-1]}'.")
    talk.emit(ActionClosed(step.name, "passed", evidence, outputs=tuple(filled)))
    jump(talk, step, step.jump)


def fail(talk: Exchange, error: str, evidence: Evidence) -> None:
    """Record a failed action. The flow stays there, since only the caller can decide to retry."""
    step, number = _current_action(talk)
    talk.emit(
        ActionFailed(number, talk.vault.seal(error, "error")),
        ActionClosed(step.name, "failed", evidence),
    )
    talk.say("Something went wrong, and I could not finish that.")


def _current_action(talk: Exchange) -> tuple[Act, int]:
    step, asked = talk.top.step, talk.top.request
    assert isinstance(step, Act) and asked
    return step, asked.number
