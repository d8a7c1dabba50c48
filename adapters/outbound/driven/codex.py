"""Codex, through `codex exec` and the events that it prints."""

import re

import msgspec
from msgspec import Struct

from waypost.adapters.outbound.driven.command_agent import Reader, exited
from waypost.adapters.outbound.driven.launch import Launch
from waypost.adapters.outbound.processes.command import Completed
from waypost.application.driving.agents import Assignment, Listener, Permissions, Refusal, Turn
from waypost.domain.core.events import Cost

_ABOUT_THE_WORK = re.compile("Incomplete response|context window|flagged for|usage polic")
"""Matches errors that a retry would only repeat. Any other is the provider's fault."""


def launch(assignment: Assignment) -> Launch:
    sandbox = ["--sandbox", "read-only"]
    if assignment.may_edit:
        sandbox = ["--sandbox", "workspace-write", "--add-dir", assignment.run_dir]
    return Launch(["codex", "exec", "--json", "--skip-git-repo-check", *sandbox, "-"])


class _Change(Struct):
    path: str = ""


class _Item(Struct):
    type: str
    text: str = ""
    status: str = ""
    command: str = ""
    changes: list[_Change] = []
    server: str = ""
    tool: str = ""
    query: str = ""


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None


class _Error(Struct):
    message: str = ""


class _Event(Struct):
    type: str
    item: _Item | None = None
    usage: _Usage | None = None
    error: _Error | None = None


class CodexReader(Reader):
    sees_tools = True

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._answer: str | None = None
        """None until the program has printed an event."""
        self._error = ""
        self._cost: Cost | None = None
        self._refusals: list[Refusal] = []

    def line(self, line: bytes) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return
        self._answer = self._answer or ""
        if event.usage:
            self._cost = Cost(None, event.usage.input_tokens, event.usage.output_tokens)
        if event.error:
            self._error = event.error.message
        if event.item:
            self._item(event.item, event.type == "item.completed")

    def turn(self, completed: Completed) -> Turn:
        if self._error and _ABOUT_THE_WORK.search(self._error):
            return Turn("failed", f"The model gave no whole answer: {self._error}", (), self._cost)
        if self._error or completed.exit_code:
            return Turn("fault", self._error or f"It {exited(completed)}", (), self._cost)
        answer = completed.stdout.text if self._answer is None else self._answer
        return Turn("answered", answer.strip(), tuple(self._refusals), self._cost)

    @staticmethod
    def caveat(permissions: Permissions) -> str:
        if permissions == "run":
            return ""
        return "reads files with commands, so it may still run them, inside Codex's own sandbox."

    def _item(self, item: _Item, has_ended: bool) -> None:
        files = ", ".join(change.path for change in item.changes)
        tool, detail = {
            "command_execution": ("execute", item.command),
            "file_change": ("edit", files),
            "mcp_tool_call": (f"{item.server}.{item.tool}", ""),
            "web_search": ("fetch", item.query),
        }.get(item.type, ("", ""))
        failed = item.status in ("failed", "declined")
        if item.type == "agent_message":
            self._answer = item.text
        elif tool and not has_ended:
            self.listener.doing(f"{tool} {detail}")
        elif tool:
            self._answer = ""
            self.listener.used(tool, failed, detail)
            if failed and files:
                self._refusals.append(Refusal(f"edit {files}", "Codex's sandbox forbids it", True))
