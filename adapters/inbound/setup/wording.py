"""What the agent is told in its instructions file, and what the person first types."""

from collections.abc import Sequence

from waypost.adapters.inbound.setup.draft import Change
from waypost.adapters.outbound.agents.config import unreadable
from waypost.domain.core.definition import Definition

BEGIN, END = "<!-- waypost:begin -->", "<!-- waypost:end -->"

PARAGRAPH = f"""{BEGIN}
This project keeps its processes in waypost, an MCP server. Before you start a task, and after
your context is compacted, call its `get_status` tool: a run may already be open. If one of the
processes fits the task, start it and do each step before you ask for the next. When a run waits
for approval, stop and ask the person. Never run `waypost approve` or `waypost reject` yourself.
{END}"""

_SENTENCES = {
    "playbook": "Use waypost's {} playbook for this: <your task>",
    "bot": "Use waypost's {} bot and take me through its first action.",
    "catalog": "Start a waypost run with the {} catalog for this: <your task>",
    "dialogue": "Start a conversation with waypost's {} dialogue and tell me what it offers.",
    "routine": "Run waypost's {} routine.",
}


def add_paragraph(file: Change) -> None:
    """Add the paragraph, or replace it between its markers. The rest of the file is untouched."""
    before, begun, rest = file.after.partition(BEGIN)
    _, ended, after = rest.partition(END)
    if not begun:
        gap = "" if not before else "\n" if before.endswith("\n") else "\n\n"
        file.after = f"{before}{gap}{PARAGRAPH}\n"
    elif ended:
        file.after = before + PARAGRAPH + after
    else:
        line = before.count("\n") + 1
        raise unreadable(f"{file.path}:{line}: {BEGIN} has no {END}. Add it, or remove the mark")


def remove_paragraph(file: Change) -> None:
    before, _, rest = file.after.partition(BEGIN)
    _, ended, after = rest.partition(END)
    if ended:
        before = before.removesuffix("\n") if before.endswith("\n\n") else before
        file.after = before + after.removeprefix("\n")


def first_sentence(definitions: Sequence[Definition]) -> str:
    if not definitions:
        return "Ask waypost for its status."
    kinds = list(_SENTENCES)
    first = min(definitions, key=lambda d: (kinds.index(d.kind), d.name != "fix-a-bug"))
    return _SENTENCES[first.kind].format(first.name)
