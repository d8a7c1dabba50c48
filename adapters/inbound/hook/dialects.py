"""The format of each client's events and answers. Claude Code's format is the common one.

Codex uses it unchanged, and opencode's plugin translates to it.
"""

import os
import re
from typing import Any

Event = dict[str, Any]


class Dialect:
    name = "claude"
    shells: tuple[str, ...] = ("Bash", "PowerShell")

    def translated(self, event: Event) -> Event:
        return event

    def deny(self, reason: str) -> object:
        return _specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)

    def brief(self, text: str) -> object:
        return _specific("SessionStart", additionalContext=text)

    def hold(self, reason: str) -> object:
        return {"decision": "block", "reason": reason}


class Gemini(Dialect):
    name = "gemini"
    shells = ("run_shell_command",)
    EVENTS = (("BeforeTool", "PreToolUse"), ("AfterTool", "PostToolUse"), ("AfterAgent", "Stop"))

    def translated(self, event: Event) -> Event:
        name = dict(self.EVENTS).get(given := str(event.get("hook_event_name")), given)
        changes: Event = {"hook_event_name": name}
        match event.get("mcp_context"):
            case {"server_name": server, "tool_name": tool}:
                changes["tool_name"] = f"mcp__{server}__{tool}"
        if isinstance(response := event.get("tool_response"), dict):
            changes |= {"tool_response": response.get("returnDisplay")}
            exited = event.get("tool_name") in self.shells and re.search(
                r"^Exit Code: -?[1-9]\d*\n(\w[\w ]*: .*\n)*</",
                str(response.get("llmContent")),
                re.M,
            )
            if exited or response.get("error"):
                changes |= {"hook_event_name": "PostToolUseFailure", "error": response.get("error")}
        return event | changes

    def deny(self, reason: str) -> object:
        return self.hold(reason)


class Cursor(Dialect):
    name = "cursor"
    shells = ("Shell",)

    def translated(self, event: Event) -> Event:
        name, roots = str(event.get("hook_event_name")), event.get("workspace_roots")
        tool = str(event.get("tool_name", ""))
        return event | {
            "hook_event_name": name[:1].upper() + name[1:],
            "session_id": event.get("conversation_id", ""),
            "cwd": roots[0] if isinstance(roots, list) and roots else None,
            "tool_name": re.sub("^MCP:", "mcp____", tool),  # it names no server
            "tool_response": event.get("tool_output"),
            "error": event.get("error_message"),
            "stop_hook_active": bool(event.get("loop_count")),
            "is_interrupt": event.get("is_interrupt") or event.get("status") == "aborted",
        }

    def deny(self, reason: str) -> object:
        return {"permission": "deny", "agent_message": reason}

    def brief(self, text: str) -> object:
        return {"additional_context": text}

    def hold(self, reason: str) -> object:
        return {"followup_message": reason}


class VsCode(Dialect):
    name = "vscode"
    shells = ("run_in_terminal", "runTerminalCommand")

    def translated(self, event: Event) -> Event:
        camel = {"session_id": "sessionId", "hook_event_name": "hookEventName"}
        tool = re.sub("^mcp_(waypost)_", r"mcp__\1__", str(event.get("tool_name", "")))
        return {k: event[v] for k, v in camel.items() if v in event} | event | {"tool_name": tool}

    def hold(self, reason: str) -> object:
        return _specific("Stop", decision="block", reason=reason)


_BY_CLIENT = {each.name: each for each in (Gemini(), Cursor(), VsCode())}


def dialect_of(event: Event, client: str | None) -> Dialect:
    """Choose the dialect, from the event if no client is named: some run Claude Code's hooks
    too."""
    if client is None:
        is_geminis = any(event.get("hook_event_name") == name for name, _ in Gemini.EVENTS)
        if is_geminis or ("timestamp" in event and "GEMINI_PROJECT_DIR" in os.environ):
            client = "gemini"
        elif "conversation_id" in event:
            client = "cursor"
        elif "hookEventName" in event or "timestamp" in event:
            client = "vscode"
    return _BY_CLIENT.get(client or "", Dialect())


def _specific(event: str, **output: str) -> object:
    return {"hookSpecificOutput": {"hookEventName": event, **output}}
