"""Installing and finding waypost's entries among a client's hooks."""

import json
import re
import shlex
from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import Any

from waypost.adapters.outbound.agents.clients import CLIENTS, Hooks
from waypost.adapters.outbound.agents.config import Config, mentions_waypost, unreadable
from waypost.adapters.outbound.agents.entries import Flags, command_line, launcher

TIMEOUT_SECONDS = 10

# On Windows the launcher is found by PATHEXT, whose endings are in capitals.
_OURS = re.compile(r"""(?:^|[\s/\\"'])waypost(?i:\.exe)?["']?\s+hook(?:\s|$)""")
_IN_PLUGIN = re.compile(r"(?<=^const HOOK = )\[.*\](?=;$)", re.MULTILINE)


def installed(config: Config, hooks: Hooks) -> dict[str, str]:
    """Waypost's command line for each event that has one. A plugin has one for all."""
    if not mentions_waypost(config.text):
        return {}
    if _is_plugin(hooks):
        return {"": shlex.join(line)} if (line := _in_plugin(config)) else {}
    ours = {event: _ours(_listed(config, event)) for event in hooks.matchers}
    return {event: found[0]["command"] for event, found in ours.items() if found}


def words(command: str, config: Config) -> list[str]:
    try:
        return shlex.split(command)
    except (ValueError, RecursionError) as error:
        raise unreadable(f"{config.path}: {error} in the hook `{command}`") from error


def install(config: Config, client: str, project: Path, flags: Flags, portable: bool) -> list[str]:
    """Install the hooks, and return the lines that were left alone because the user extended them.

    Claude Code passes a hook's line to a POSIX shell, even on Windows.
    """
    hooks, left = CLIENTS[client].hooks, []
    program, *module = launcher(portable)
    launch, root = [Path(program).as_posix(), *module], "" if portable else project.as_posix()
    if client != "claude":  # other clients run Claude Code's hooks too, so those name no client
        flags = {"--client": ["--client", client], **flags}
    if _is_plugin(hooks):
        _write_plugin(config, command_line(launch, "hook", root, flags, _in_plugin(config)))
    for key, value in hooks.header.items():
        config.put([key], value)
    for event, matcher in hooks.matchers.items():
        listed = deepcopy(_listed(config, event))
        if not _ours(listed):
            timeout = TIMEOUT_SECONDS * hooks.per_second
            hook = {"type": "command", "command": "waypost hook", "timeout": timeout}
            matching = {"matcher": matcher} if matcher else {}
            listed.append(matching | ({"hooks": [hook]} if hooks.grouped else hook))
        for hook in _ours(listed):
            before = words(line := str(hook["command"]), config)
            if _is_customised(line):
                left.append(line)
            else:
                hook["command"] = shlex.join(command_line(launch, "hook", root, flags, before))
        config.put(["hooks", event], listed)
    return list(dict.fromkeys(left))


def uninstall(config: Config, hooks: Hooks) -> None:
    if not installed(config, hooks):
        return
    for event in hooks.matchers:
        for place, item in reversed(list(enumerate(_listed(config, event)))):
            if _is_ours(item):
                config.remove(["hooks", event, place])
            for inner, hook in reversed(list(enumerate(_members(item)))):
                if _is_ours(hook):
                    alone = len(_members(_listed(config, event)[place])) == 1
                    config.remove(["hooks", event, place, *([] if alone else ["hooks", inner])])
    if _is_plugin(hooks) or config.table() == hooks.header:
        config.text = ""


def _is_plugin(hooks: Hooks) -> bool:
    return not hooks.matchers


def _in_plugin(config: Config) -> list[str]:
    try:
        return (
            list(map(str, json.loads(found[0])))
            if (found := _IN_PLUGIN.search(config.text))
            else []
        )
    except (ValueError, RecursionError) as error:
        raise unreadable(f"{config.path}: HOOK must be a JSON list of words") from error


def _write_plugin(config: Config, line: list[str]) -> None:
    if config.text and not _in_plugin(config):
        raise unreadable(f"{config.path} is not waypost's own plugin. Give it another name")
    plugin = (files(__package__) / "opencode_plugin.js").read_text("utf-8")
    config.text = _IN_PLUGIN.sub(lambda _: json.dumps(line), plugin)


def _is_customised(command: str) -> bool:
    """Whether a hook's line sets a variable, redirects or runs more, which a rewrite would lose."""
    unquoted = re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", "", command.strip())
    return re.search(r"^\w+=|[;&|<>\n]", unquoted) is not None


def _listed(config: Config, event: str) -> list[Any]:
    listed = config.table("hooks").get(event, [])
    if not isinstance(listed, list):
        raise unreadable(f"{config.path}: 'hooks.{event}' must hold a list")
    return listed


def _members(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _ours(listed: list[Any]) -> list[dict[str, Any]]:
    return [hook for item in listed for hook in (item, *_members(item)) if _is_ours(hook)]


def _is_ours(hook: object) -> bool:
    command = hook.get("command") if isinstance(hook, dict) else None
    return isinstance(command, str) and _OURS.search(command) is not None
