"""The dialogue tool."""

from typing import Any

from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp.tool import Arguments, Present, RequestId, Tool, Toolset

_COMMANDS = (
    "What the user meant. Each has a `type` and that type's fields: start_flow(flow_name, slots?), "
    "set_slot(slot, value), correct_slot(slot, new_value), clear_slot(slot), affirm, "
    "deny(slot_to_change?), cancel_flow, restart, help, clarify(topic?), chitchat, "
    "handoff(reason?), action_result(outputs). A name in available_actions is a type too. "
    "Empty: just report."
)


class DialogueTurn(Arguments):
    conversation_id: str = Field(description="Any id you choose; the same for every turn.")
    commands: list[dict[str, Any]] = Field([], description=_COMMANDS)
    dialogue: str | None = Field(None, description="For the first turn, if there are several.")
    request_id: RequestId = None


def toolset(app: App, present: Present) -> Toolset | None:
    dialogues = present.of("dialogue")
    if not dialogues:
        return None
    has_handlers = bool(app.project.handlers.actions)
    return Toolset(
        [
            Tool(
                "dialogue_turn",
                "Pass on what the user said, as commands. The flow decides what happens: give the "
                "user its messages. Never answer or affirm in the user's place.",
                DialogueTurn,
                lambda call, given: call.app.dialogues.turn(**dict(given)),
                reaches_outside=has_handlers,
            )
        ],
        "When a request fits a dialogue, call dialogue_turn for each thing that the user says. "
        "With no commands it lists the flows.",
        dialogues,
    )
