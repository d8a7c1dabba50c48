"""Which commands the caller may send in the current state."""

from waypost.domain.core.errors import InvalidInput
from waypost.domain.dialogue.script import Script
from waypost.domain.dialogue.state import Dialogue
from waypost.domain.dialogue.steps import Collect, Confirm

BUILT_IN = ("help", "cancel", "restart")
MAX_NAMED = 60


def available_actions(run: Dialogue) -> list[str]:
    if top := run.top:
        unfilled = [f"provide_{slot}" for slot in top.flow.slots if slot not in top.slots]
        return list(dict.fromkeys([*BUILT_IN, *top.flow.actions, *unfilled]))
    return list(dict.fromkeys([*BUILT_IN, *run.definition.offered]))


def flow_named(script: Script, name: str) -> str | None:
    """Resolve a flow's name, with or without `start_`. An exact match, such as `start_over`,
    wins."""
    return next((n for n in (name, name.removeprefix("start_")) if n in script.flows), None)


def expected(run: Dialogue) -> str:
    """Describe the command that would advance the conversation."""
    top = run.top
    if top is None:
        return 'Start a flow with {"type": "start_flow", "flow_name": …, "slots": {…}}.'
    if top.request and (top.in_doubt or top.error):
        what = (
            "failed, perhaps after taking effect"
            if top.error
            else "was started and its outcome is unknown: it may have taken effect or be running"
        )
        return (
            f"'{top.request.action}' {what}. Do not simply do it again. Find out, by its "
            'idempotency_key, and send {"type": "action_result", "outputs": {…}} if it took '
            'effect; otherwise {"type": "retry_action"} or {"type": "cancel_flow"}.'
        )
    if top.request:
        return (
            f"Do '{top.request.action}' with its inputs, once for this idempotency_key, and send "
            '{"type": "action_result", "outputs": {…}}, or "error" in place of "outputs".'
        )
    if isinstance(top.step, Confirm) and top.question:
        return 'Once the user has answered, send {"type": "affirm"}, {"type": "deny"} or a change.'
    if isinstance(top.step, Collect):
        slot = top.step.slot
        declined = "" if top.flow.slots[slot].required else ', or {"type": "skip_slot"}'
        return f'Send the answer as {{"type": "set_slot", "slot": "{slot}", "value": …}}{declined}.'
    return f"Send the user's next words, or a chitchat command, to go on with '{top.flow.name}'."


class Invalid(Exception):
    """A command is invalid, or not allowed in the current state. The message says why."""

    def refusal(self, run: Dialogue) -> InvalidInput:
        allowed = available_actions(run)
        return InvalidInput(
            "Invalid command",
            f"{self} Nothing was changed. {expected(run)} Available: {listed(allowed)}.",
            allowed=allowed,
        )


def listed(names: list[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + (", …" if len(names) > MAX_NAMED else "") or "none"
