"""Waypost's place among a project's Claude Code hooks."""

import re
import shlex
from copy import deepcopy
from pathlib import Path
from typing import Any

from waypost.adapters.outbound.agents.config import Config, unreadable
from waypost.adapters.outbound.agents.entries import Flags, command_line, launcher

FILE = ".claude/settings.json"
TIMEOUT_SECONDS = 10

MATCHERS = {
    "SessionStart": None,
    "PreToolUse": "Bash|PowerShell",
    "PostToolUse": "*",
    "PostToolUseFailure": "*",
    "Stop": None,
}
"""The events that the hook answers. Only a shell can be denied, so no other tool waits for it."""

# On Windows the launcher is found by PATHEXT, whose endings are in capitals.
_OURS = re.compile(r"""(?:^|[\s/\\"'])waypost(?i:\.exe)?["']?\s+hook(?:\s|$)""")


def installed(config: Config) -> dict[str, str]:
    """Waypost's command line for each event that has one."""
    ours = {event: _ours(_groups(config, event)) for event in MATCHERS}
    return {event: hooks[0]["command"] for event, hooks in ours.items() if hooks}


def words(command: str, config: Config) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise unreadable(f"{config.path}: {error} in the hook `{command}`") from error


def install(config: Config, project: Path, flags: Flags, portable: bool) -> list[str]:
    """Gives the lines that were left alone, because their owner has built more around the hook.

    Claude Code gives a hook's line to a POSIX shell, on Windows too.
    """
    left: list[str] = []
    program, *module = launcher(portable)
    launch, root = [Path(program).as_posix(), *module], "" if portable else project.as_posix()
    for event, matcher in MATCHERS.items():
        groups = deepcopy(_groups(config, event))
        if not _ours(groups):
            hook = {"type": "command", "command": "waypost hook", "timeout": TIMEOUT_SECONDS}
            groups.append(({"matcher": matcher} if matcher else {}) | {"hooks": [hook]})
        for hook in _ours(groups):
            before = words(line := str(hook["command"]), config)
            if _is_customised(line):
                left.append(line)
            else:
                hook["command"] = shlex.join(command_line(launch, "hook", root, flags, before))
        config.put(["hooks", event], groups)
    return list(dict.fromkeys(left))


def _is_customised(command: str) -> bool:
    """Whether it sets a variable, redirects or runs something else, which a rewrite would lose."""
    unquoted = re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", "", command.strip())
    return re.search(r"^\w+=|[;&|<>\n]", unquoted) is not None


def _groups(config: Config, event: str) -> list[Any]:
    groups = config.table("hooks").get(event, [])
    if not isinstance(groups, list):
        raise unreadable(f"{config.path}: 'hooks.{event}' must hold a list")
    return groups


def _ours(groups: list[Any]) -> list[dict[str, Any]]:
    lists = [group.get("hooks") for group in groups if isinstance(group, dict)]
    hooks = [hook for hooks in lists if isinstance(hooks, list) for hook in hooks]
    return [h for h in hooks if isinstance(h, dict) and _is_ours(h.get("command"))]


def _is_ours(command: object) -> bool:
    return isinstance(command, str) and _OURS.search(command) is not None
