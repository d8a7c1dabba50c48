"""A client's event, in Claude Code's format."""

import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from waypost.adapters.inbound.hook.dialects import Dialect, dialect_of

MAX_DETAIL = 500
ONLY_READ = ("get_adherence", "get_priors", "get_available_workflows")
_OWN_TOOLS = (*ONLY_READ, "get_status", "select_workflow", "get_next_step", "claim_step")
"""Recognised by name if a client names no server. Other tools are recognised by their run id."""

_RUN_ID = r'(?m)^run_id: (\w+)$|\A[^\n]* ticket "(\w+)\.'
"""A reply's text names its run, or else begins with a ticket, which begins with the run's id."""


class Payload(Struct):
    hook_event_name: str
    session_id: str = ""
    cwd: str | None = None
    agent_id: str | None = None
    tool_name: str = ""
    tool_input: object = None
    tool_response: object = None
    error: object = None
    is_interrupt: bool | None = None
    duration_ms: float | None = None
    stop_hook_active: bool | None = None

    @property
    def waypost_tool(self) -> str | None:
        """The tool's own name, if it is waypost's. Plugins put a prefix on the server's name."""
        server, _, tool = self.tool_name.removeprefix("mcp__").partition("__")
        if not self.tool_name.startswith("mcp__"):
            return None
        if server:
            return tool if "waypost" in server.lower() else None
        is_about_a_run = re.fullmatch("[0-9a-f]{16}", self.run_id() or self.argument("run_id"))
        return tool if is_about_a_run or tool in _OWN_TOOLS else None

    @property
    def detail(self) -> str:
        import json

        parts = [json.dumps(p, ensure_ascii=False) for p in (self.tool_input, self.error) if p]
        starts = [part.encode(errors="replace")[:MAX_DETAIL] for part in parts]
        return b"\n".join(starts).decode(errors="ignore")

    def argument(self, name: str) -> str:
        value = self.tool_input.get(name) if isinstance(self.tool_input, dict) else None
        return value if isinstance(value, str) else ""

    def run_id(self) -> str | None:
        """The run that a waypost tool's reply is about."""
        match _reply(self.tool_response):
            case {"run_id": str(run_id)}:
                return run_id
            case str(text) if found := re.search(_RUN_ID, text):
                return found[1] or found[2]
        return None

    def shared_instance(self) -> str:
        """The instance that a reply hands out, if other agents may be working on the run too."""
        match _reply(self.tool_response):
            case {"status": "step", "step": {"instance": str(instance)}, **rest}:
                return instance if rest.get("ready") or self.waypost_tool == "claim_step" else ""
        return ""


def parse(raw: bytes, client: str | None) -> tuple[Payload, Dialect]:
    try:
        event = msgspec.convert(_loaded(raw), dict)
        dialect = dialect_of(event, client)
        return msgspec.convert(dialect.translated(event), Payload), dialect
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise ValueError(f"standard input is not a hook event: {error}") from error


def _loaded(raw: bytes) -> object:
    try:
        return msgspec.json.decode(raw)
    except (ValueError, msgspec.DecodeError):
        # JavaScript may cut a long output in the middle of an emoji, which only msgspec refuses.
        import json

        whole = json.dumps(json.loads(raw), ensure_ascii=False).encode(errors="replace")
        return json.loads(whole)


def _reply(response: object) -> object:
    """Unwrap a reply, which may be structured content, that content as JSON, or blocks of text."""
    match response:
        case {"structuredContent": dict(inner)}:
            return inner
        case {"content": part} | {"text": part} | [part, *_]:
            return _reply(part)
        case str(text):
            with suppress(msgspec.DecodeError, RecursionError):
                return _reply(msgspec.json.decode(text))
    return response
