"""The client's side of one ACP session: it follows the agent's updates and answers its requests."""

import re
from typing import Any

import msgspec
from acp import schema

from waypost.adapters.outbound.driven import permissions
from waypost.adapters.outbound.driven.transcript import Transcript
from waypost.application.driving.agents import Assignment, Listener, Refusal
from waypost.application.wording import one_line

CallUpdate = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate

_DENIED = re.compile("not in workspace|denied|rejected|not allowed|a rule which prevents", re.I)
"""Matches agents' messages for a write that their rules forbid. Other failed edits are fixable."""


class ToolCall:
    """All that is known of a call. Each update names only what has changed."""

    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self.reported = False
        self.refused = False
        self.kind = "other"

    @property
    def paths(self) -> list[str]:
        places = [*self.fields.get("locations", ()), *self.fields.get("content", ())]
        return list(dict.fromkeys(place["path"] for place in places if "path" in place))

    @property
    def title(self) -> str:
        files = ", ".join(self.paths) if self.kind in permissions.WRITES else ""
        return one_line(files or str(self.fields.get("title", "")), 300)

    @property
    def said(self) -> str:
        blocks = (each.get("content", {}) for each in self.fields.get("content", ()))
        return " ".join(block.get("text", "") for block in blocks)

    @property
    def failed(self) -> bool:
        """Whether the call failed.

        A command that exits with an error is still `completed`. Only opencode gives the exit code.
        """
        match self.fields:
            case {"status": "completed", "raw_output": {"metadata": {"exit": int(code)}}}:
                return code != 0
        return self.fields.get("status") != "completed"


class Client:
    def __init__(self, assignment: Assignment, listener: Listener, transcript: Transcript) -> None:
        self.usd: float | None = None
        self.is_cancelled = False
        self._assignment = assignment
        self._listener = listener
        self._transcript = transcript
        self._calls: dict[str, ToolCall] = {}
        self._said: list[str] = []
        self._message_id: str | None = None
        self._refusals: list[Refusal] = []

    def begin_turn(self) -> None:
        """Forget what the agent said unasked, such as a greeting."""
        self._said = []

    def end_turn(self) -> tuple[str, tuple[Refusal, ...]]:
        """Return the answer and the refusals. The answer is the text after the last tool call.

        ACP marks no message as final.
        """
        for call in self._calls.values():
            self._report(call)
        answer, self._said = "".join(self._said).strip(), []
        return answer, tuple(self._refusals)

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                if update.message_id not in (None, self._message_id):
                    self._message_id, text = update.message_id, "\n\n" * bool(self._said) + text
                self._said.append(text)
                self._transcript.write("agent", text)
                self._listener.doing("answering")
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._transcript.write("thought", text)
                self._listener.doing(f"thinking {one_line(text)}")
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._merge(update)
            case schema.UsageUpdate(cost=schema.Cost(amount=amount, currency="USD")) if amount >= 0:
                self.usd = amount

    async def request_permission(
        self,
        options: list[schema.PermissionOption],
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        **_: object,
    ) -> schema.RequestPermissionResponse:
        """Allow or reject one call. `allow_always` would outlast the step, or hide later calls."""
        call = self._merge(tool_call)
        cancelled = schema.DeniedOutcome(outcome="cancelled")
        if self.is_cancelled:
            return schema.RequestPermissionResponse(outcome=cancelled)
        why = permissions.objection(self._assignment, call.kind, call.paths)
        wanted = "reject_once" if why else "allow_once"
        option = next((option for option in options if option.kind == wanted), None)
        if why or not option:
            self._refuse(call, why or "it could not be allowed just once")
        if not option:
            return schema.RequestPermissionResponse(outcome=cancelled)
        chosen = schema.AllowedOutcome(option_id=option.option_id, outcome="selected")
        return schema.RequestPermissionResponse(outcome=chosen)

    def _merge(self, update: CallUpdate) -> ToolCall:
        if update.tool_call_id not in self._calls:
            self._calls[update.tool_call_id], self._said = ToolCall(), []
        call = self._calls[update.tool_call_id]
        call.fields |= update.model_dump(mode="json", exclude_none=True)
        if update.kind not in (None, "other"):  # opencode's permission requests always say `other`
            call.kind = str(update.kind)
        if call.fields.get("status") in ("completed", "failed"):
            self._report(call)
        else:
            self._listener.doing(f"{call.kind} {call.title}")
        return call

    def _report(self, call: ToolCall) -> None:
        if not call.reported:
            call.reported = True
            self._transcript.write("tool", msgspec.json.encode(call.fields) + b"\n")
            self._listener.used(call.kind, call.failed, call.title)
            if call.kind in permissions.WRITES and call.failed and _DENIED.search(call.said):
                self._refuse(call, one_line(call.said, 200))
            call.fields.clear()

    def _refuse(self, call: ToolCall, why: str) -> None:
        if not call.refused:
            call.refused, what = True, f"{call.kind} {call.title}".strip()
            self._refusals.append(Refusal(what, why, call.kind in permissions.WRITES))
            self._transcript.write("refused", f"{what}: {why}\n")
