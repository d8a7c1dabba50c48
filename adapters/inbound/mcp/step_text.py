"""The text of a reply about a playbook's step."""

from typing import Any

from waypost.adapters.inbound.mcp.text import as_text, on_one_line

_FOR_TICKETS = ("ticket", "ready", "outcome")
_OF_THE_REPLY = (
    *("agent_instructions", "reminders", "skip_conditions", "open_runs"),
    *("notices", "priors", "left_out"),
)
_OF_THE_STEP = ("feedback", "returns", "checked_by", "unmet_dependencies")


def by_ticket(data: dict[str, Any]) -> str:
    """Render the message, any warnings, then the prompt, which is last so it cannot imitate
    them."""
    step = data.get("step") or {}
    lines = [on_one_line(data.get("message", ""))]
    if data.get("status") == "finished" and not data.get("outcome") and data.get("run_id"):
        lines.append(f"run_id: {data['run_id']}")
    lines += [f"{key}: {on_one_line(data[key])}" for key in _OF_THE_REPLY if data.get(key)]
    lines += [f"{key}: {on_one_line(step[key])}" for key in _OF_THE_STEP if step.get(key)]
    is_question = data.get("waiting_for") == "approval" and " is a question " in lines[0]
    if step.get("prompt") and (data.get("status") == "step" or is_question):
        lines.append(f"--- prompt ---\n{step['prompt']}")
    return "\n".join(lines)


def by_position(data: dict[str, Any]) -> str:
    """Render every key except those that only a caller with tickets needs."""
    shown = {key: value for key, value in data.items() if key not in _FOR_TICKETS}
    if (step := data.get("step")) and step.get("instance") == step.get("id"):
        shown["step"] = {key: value for key, value in step.items() if key != "instance"}
    return as_text(shown)
