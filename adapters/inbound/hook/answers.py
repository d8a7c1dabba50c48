"""Dispatching each hook event to its use case, and answering in the client's format."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

import msgspec

from waypost.adapters.inbound.hook.payload import ONLY_READ, Payload, parse
from waypost.adapters.outbound.processes import mark

if TYPE_CHECKING:
    from waypost.adapters.inbound.hook.dialects import Dialect
    from waypost.adapters.settings import Settings
    from waypost.application.hooks.session import AgentSession

_TOOL_EVENTS = ("PostToolUse", "PostToolUseFailure")
_OF_NO_USE = (
    *("UserPromptSubmit", "BeforeAgent", "BeforeSubmitPrompt", "Notification", "SessionEnd"),
    *("PreCompact", "PostCompact", "PreCompress", "SubagentStart", "SubagentStop"),
    "PermissionRequest",
)
MAX_NAME = 200
SAVE_EVERY = 30


def answer(flags: dict[str, str], raw: bytes) -> bytes | None:
    client = flags.pop("client", None)
    event, dialect = parse(raw, client)
    if event.hook_event_name == "PreToolUse":
        reply = _guard(event, dialect)
    elif "\0" in (event.cwd or ""):
        raise ValueError(f"the event's cwd, {event.cwd!r}, is not a path")
    elif client is None and _has_its_own_hook(dialect, event):
        return None
    else:
        reply = _in_project(event, dialect, flags)
    return msgspec.json.encode(reply) if reply else None


def _guard(event: Payload, dialect: Dialect) -> object:
    """Deny a person's command. It reads no settings or store, so a broken one cannot disable it."""
    command = event.argument("command")
    if not command and event.tool_name in dialect.shells:
        raise ValueError(f"the guard found no `command` in a call of {event.tool_name}")
    if "waypost" not in re.sub(r"['\"\\]", "", command).lower():
        return None
    from waypost.adapters.inbound.hook.guard import REASON, is_for_a_person

    return dialect.deny(REASON) if is_for_a_person(command) else None


def _has_its_own_hook(dialect: Dialect, event: Payload) -> bool:
    """Whether to ignore a duplicate: Cursor and VS Code run Claude Code's hooks beside their
    own."""
    if dialect.name not in ("cursor", "vscode"):
        return False
    from pathlib import Path

    from waypost.adapters.outbound.agents.clients import CLIENTS

    file = Path(event.cwd or ".", CLIENTS[dialect.name].hooks.file)
    return file.exists() and f"--client {dialect.name}".encode() in file.read_bytes()


def _in_project(event: Payload, dialect: Dialect, flags: dict[str, str]) -> object:
    name = event.hook_event_name
    if name in _OF_NO_USE:
        return None
    if name not in ("SessionStart", "Stop", *_TOOL_EVENTS):
        from waypost.adapters.inbound.hook import faults

        faults.keep(f"it knows no event named {name[:MAX_NAME]!r}", flags.get("project", event.cwd))
        return None
    if event.stop_hook_active or event.is_interrupt:
        return None
    if not event.session_id or (name in _TOOL_EVENTS and not event.tool_name):
        raise ValueError(f"the {name} event lacks its session_id or tool_name")
    driven = mark.own()
    if driven and (name not in _TOOL_EVENTS or os.environ.get(mark.OBSERVED)):
        return None
    settings = _settings(event, flags)
    if settings is None:
        return None
    from waypost.adapters.project import Project
    from waypost.application.caller import Caller
    from waypost.application.hooks.session import AgentSession

    project, caller = Project(settings, light=True), Caller(settings.actor, "hook")
    with project.closing:
        project.workspace.overview.save_sooner(SAVE_EVERY)
        session = AgentSession(project.workspace, caller, event.session_id[:MAX_NAME])
        if name == "SessionStart":
            return (text := session.briefing()) and dialect.brief(text)
        if name == "Stop":
            return (why := session.objection_to_stopping()) and dialect.hold(why)
        _after_tool(event, session, settings.hook_details)
    return None


def _settings(event: Payload, flags: dict[str, str]) -> Settings | None:
    """Load the settings. None if there is nothing to do, as a hook may be installed for all
    projects."""
    from pathlib import Path

    from waypost.adapters.settings import find_project, load_settings

    driver = mark.own() and os.environ.get(mark.PROJECT)
    start = Path(driver or os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd or ".")
    settings = load_settings(find_project(start), **flags)
    if "://" in settings.store or Path(settings.store).exists():
        return settings
    wanted = settings.home.is_dir() or not Path(settings.store).is_relative_to(settings.home)
    return settings if wanted and event.hook_event_name in _TOOL_EVENTS else None


def _after_tool(event: Payload, session: AgentSession, details: bool) -> None:
    from waypost.domain.core.observations import ToolUse

    failed, own = event.hook_event_name == "PostToolUseFailure", event.waypost_tool
    subagent = (event.agent_id or "")[:MAX_NAME]
    if own is None:
        tool, detail = event.tool_name[:MAX_NAME], event.detail if details else ""
        use = ToolUse(tool, failed, event.duration_ms, detail, subagent)
        if run_id := mark.own():
            session.observe_driven(use, run_id, os.environ.get(mark.STEP, ""))
        else:
            session.observe(use)
    elif not (failed or own in ONLY_READ or mark.own()):
        run_id = event.run_id() or event.argument("run_id")
        if run_id:
            session.join(run_id, own == "get_status", event.shared_instance(), subagent)
