"""Playbooks as prompts, which clients show as slash commands."""

import json

from mcp import types

from waypost.adapters.bootstrap import App
from waypost.domain.workflow.process import Process

_TASK = types.PromptArgument(name="task", description="What to work on", required=False)


def listing(app: App) -> list[types.Prompt]:
    return [
        types.Prompt(
            name=book.name, title=book.title, description=book.description, arguments=[_TASK]
        )
        for book in app.workspace.definitions("playbook", Process)
    ]


def get(app: App, name: str, arguments: dict[str, str]) -> types.GetPromptResult:
    """Return the prompt's text without starting a run, since a client may only be previewing it."""
    book = app.workspace.definition(name, "playbook", Process)
    task = arguments.get("task", "").strip()
    inputs = f", inputs that fit {json.dumps(book.inputs)}" if book.inputs else ""
    text = (
        f"Follow the playbook {json.dumps(book.title)} with waypost. Call select_workflow with "
        f"workflow_id {json.dumps(book.name)}, the task{inputs} and begin true. Do each step, "
        "then call get_next_step with its ticket, until the run finishes or waits for me.\n\n"
        + (f"The task: {task}" if task else "Ask me what the task is, unless I have just said.")
    )
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=book.description, messages=[message])
