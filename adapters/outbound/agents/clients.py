"""The MCP clients that waypost registers with: where each keeps its config, and in what form."""

import shutil
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple


class Setting(NamedTuple):
    """One setting in a client's entry. If the user has already set it, it is left alone."""

    key: str
    value: object
    effect: str


class CallLimit(NamedTuple):
    """The setting for how long a client waits for a tool call, and therefore for a check."""

    key: str
    per_second: int
    default_seconds: int


class Hooks(NamedTuple):
    file: str
    matchers: Mapping[str, str | None] = MappingProxyType({})
    """The matcher for each event: the start event first, then the guard's, which matches only
    shells."""

    shell: str = "Bash"
    grouped: bool = True
    """Whether an event lists groups of hooks, and not the hooks themselves."""

    per_second: int = 1
    header: Mapping[str, object] = MappingProxyType({})
    first_use: str = ""


class Client(NamedTuple):
    title: str
    program: str
    file: str
    """The client's config file, relative to the project."""

    key: str
    """The top-level key that holds its servers."""

    first_use: str
    """What a person must do before the client uses a new entry."""

    hooks: Hooks
    instructions: str = "AGENTS.md"
    transport: str = "stdio"
    """The `type` of an entry, if it has one."""

    takes_args: bool = True
    """If false, `command` is a list that includes the arguments."""

    takes_cwd: bool = False
    root: str = ""
    """The variable that stands for the project's folder in an entry's arguments."""

    startup_seconds: int = 30
    startup_key: str = ""
    """The key that raises the start-up timeout, for a client that a slow start would stop."""

    call_limit: CallLimit | None = None
    inherits_variables: bool = True
    """If false, the server gets only the variables that the entry's `env_vars` names."""

    needs: tuple[Setting, ...] = ()
    """Settings without which the tools are missing or refused, at least in a headless run."""


SERVER = "waypost"
_UNASKED = "lets the agent call waypost's tools without asking you"

CLIENTS = {
    "claude": Client(
        "Claude Code",
        "claude",
        ".mcp.json",
        "mcpServers",
        "Start a new Claude Code session here and accept the waypost server.",
        Hooks(
            ".claude/settings.json",
            {
                "SessionStart": None,
                "PreToolUse": "Bash|PowerShell",
                "PostToolUse": "*",
                "PostToolUseFailure": "*",
                "Stop": None,
            },
        ),
        instructions="CLAUDE.md",
    ),
    "cursor": Client(
        "Cursor",
        "cursor",
        ".cursor/mcp.json",
        "mcpServers",
        "Switch waypost on in Cursor's MCP settings.",
        Hooks(
            ".cursor/hooks.json",
            {"sessionStart": None, "preToolUse": "Shell"}
            | dict.fromkeys(("postToolUse", "postToolUseFailure", "stop")),
            shell="Shell",
            grouped=False,
            header={"version": 1},
            first_use="Trust the workspace in Cursor: only then does it run hooks.",
        ),
        root="${workspaceFolder}",
    ),
    "vscode": Client(
        "VS Code",
        "code",
        ".vscode/mcp.json",
        "servers",
        "Start waypost from VS Code's list of MCP servers.",
        Hooks(
            ".github/hooks/waypost.json",
            dict.fromkeys(("SessionStart", "PreToolUse", "PostToolUse", "Stop")),
            shell="run_in_terminal",
            grouped=False,
            first_use="See that hooks are on in VS Code: an organization can turn them off.",
        ),
        root="${workspaceFolder}",
    ),
    "codex": Client(
        "Codex",
        "codex",
        ".codex/config.toml",
        "mcp_servers",
        "Start Codex here and trust the project: only then does it read .codex/config.toml.",
        Hooks(
            ".codex/hooks.json",
            {"SessionStart": None, "PreToolUse": "Bash", "PostToolUse": None, "Stop": None},
            first_use="Trust each hook in Codex's /hooks, and again after it changes: "
            "until then Codex skips it in silence.",
        ),
        transport="",
        takes_cwd=True,
        startup_seconds=10,
        startup_key="startup_timeout_sec",
        call_limit=CallLimit("tool_timeout_sec", 1, 60),
        inherits_variables=False,
        needs=(
            Setting("required", True, "makes Codex wait for the server, and stop if it fails"),
            Setting("default_tools_approval_mode", "approve", _UNASKED),
        ),
    ),
    "gemini": Client(
        "Gemini CLI",
        "gemini",
        ".gemini/settings.json",
        "mcpServers",
        "Start Gemini CLI here and trust the folder: only then does it read .gemini/settings.json.",
        Hooks(
            ".gemini/settings.json",
            {"SessionStart": None, "BeforeTool": "run_shell_command"}
            | dict.fromkeys(("AfterTool", "AfterAgent")),
            shell="run_shell_command",
            per_second=1_000,
        ),
        instructions="GEMINI.md",
        transport="",
        takes_cwd=True,
        call_limit=CallLimit("timeout", 1_000, 600),
        needs=(Setting("trust", True, _UNASKED),),
    ),
    "opencode": Client(
        "opencode",
        "opencode",
        "opencode.json",
        "mcp",
        "Start a new opencode session here.",
        Hooks(".opencode/plugins/waypost.js"),
        transport="local",
        takes_args=False,
        call_limit=CallLimit("timeout", 1_000, 60),
    ),
}


def installed_clients() -> list[str]:
    return [name for name, client in CLIENTS.items() if shutil.which(client.program)]
