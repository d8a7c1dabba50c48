"""Normalising a turn's commands, from the many forms that callers send to a few intents."""

from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from waypost.domain.dialogue.scope import Invalid, flow_named, listed
from waypost.domain.dialogue.state import Dialogue

Type = Literal[
    "start_flow", "cancel_flow", "complete_flow", "restart", "set_slot", "clear_slot", "skip_slot",
    "affirm", "deny", "action_result", "retry_action", "name_action", "help", "clarify",
    "chitchat", "handoff",
]  # fmt: skip

ANSWERS: dict[str, Type] = {
    "start_flow": "start_flow",
    "cancel_flow": "cancel_flow",
    "complete_flow": "complete_flow",
    "set_slot": "set_slot",
    "correct_slot": "set_slot",
    "clear_slot": "clear_slot",
    "skip_slot": "skip_slot",
    "affirm": "affirm",
    "deny": "deny",
    "action_result": "action_result",
    "retry_action": "retry_action",
}
"""The types that a flow needs in order to continue. Inside a flow, no other name shadows them."""

TYPES: dict[str, Type] = ANSWERS | {
    "cancel": "cancel_flow",
    "restart": "restart",
    "help": "help",
    "clarify": "clarify",
    "chitchat": "chitchat",
    "handoff": "handoff",
}


class Written(Struct, forbid_unknown_fields=True):
    type: str
    flow_name: str = ""
    slots: dict[str, Any] = field(default_factory=dict)
    slot: str = ""
    slot_to_change: str = ""
    value: Any = None
    new_value: Any = None
    outputs: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    name: str = ""
    topic: str = ""
    message: str = ""
    reason: str = ""
    confidence: Any = None


class Intent(Struct, frozen=True):
    type: Type
    name: str = ""
    """The flow, slot or action that it is about."""

    value: Any = None
    """A slot's value, a flow's slots, an action's outputs or error, or a reason."""


def understand(run: Dialogue, commands: list[Any]) -> list[Intent]:
    return [_intent(run, _written(command, n)) for n, command in enumerate(commands, 1)]


def _written(command: Any, number: int) -> Written:
    if isinstance(command, dict):
        command = {key: value for key, value in command.items() if value is not None}
    try:
        return msgspec.convert(command, Written)
    except msgspec.ValidationError as error:
        form = '{"type": "set_slot", "slot": …, "value": …}'
        raise Invalid(f"Command {number} is not of the form {form}: {error!s:.200}.") from error


def _intent(run: Dialogue, written: Written) -> Intent:
    script, name = run.definition, written.type
    slot = name.removeprefix("provide_")
    if slot != name and run.top and slot in run.top.flow.slots and written.value is not None:
        # only a slot takes a value, so it wins over anything else with the name
        return _set(slot, written)
    if name not in ANSWERS or (name != "start_flow" and run.top is None):
        if run.top and name in run.top.flow.actions and name not in TYPES:
            return Intent("name_action", name)
        if name in script.flows:
            return _start(run, name, written)
    if name in TYPES:
        return _plain(run, TYPES[name], written)
    if name in script.actions:
        return Intent("name_action", name)
    if slot != name:
        return _set(slot, written)
    if flow_named(script, name):
        return _start(run, name, written)
    raise Invalid(f"'{name:.100}' is no flow or command. Commands: {', '.join(TYPES)}.")


def _plain(run: Dialogue, kind: Type, written: Written) -> Intent:
    match kind:
        case "start_flow":
            return _start(run, written.flow_name, written)
        case "set_slot":
            return _set(written.slot, written)
        case "clear_slot" if not written.slot:
            raise Invalid("clear_slot needs a `slot`.")
        case "clear_slot" | "skip_slot" | "deny":
            return Intent(kind, written.slot_to_change or written.slot)
        case "action_result":
            return Intent(kind, written.name, written.error or written.outputs)
    return Intent(kind, value=written.reason or written.topic)


def _start(run: Dialogue, name: str, written: Written) -> Intent:
    flow = flow_named(run.definition, name)
    if flow is None:
        raise Invalid(f"There is no flow '{name:.100}'. Flows: {listed([*run.definition.flows])}.")
    return Intent("start_flow", flow, {k: v for k, v in written.slots.items() if v is not None})


def _set(slot: str, written: Written) -> Intent:
    value = written.value if written.new_value is None else written.new_value
    if not slot or value is None:
        raise Invalid(f"{written.type:.100} needs a slot and a value. clear_slot empties a slot.")
    return Intent("set_slot", slot, value)
