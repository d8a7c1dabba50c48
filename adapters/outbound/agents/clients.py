"""The MCP clients that waypost registers with: where each keeps its config, and in what form."""

from typing import NamedTuple


class Client(NamedTuple):
    title: str
    file: str
    """Its config, relative to the project."""

    key: str
    """The top-level key that holds its servers."""

    first_use: str
    """What a person must do before the client takes up a new entry."""

    instructions: str = "AGENTS.md"
    typed: bool = True
    """Whether an entry names its transport."""

    takes_cwd: bool = False
    root: str = ""
    """The variable that stands for the project's folder in an entry's arguments."""

    startup_seconds: int = 30


SERVER = "waypost"

CLIENTS = {
    "claude": Client(
        "Claude Code",
        ".mcp.json",
        "mcpServers",
        "Start a new Claude Code session here and accept the waypost server.",
        instructions="CLAUDE.md",
    ),
    "cursor": Client(
        "Cursor",
        ".cursor/mcp.json",
        "mcpServers",
        "Switch waypost on in Cursor's MCP settings.",
        root="${workspaceFolder}",
    ),
    "vscode": Client(
        "VS Code",
        ".vscode/mcp.json",
        "servers",
        "Start waypost from VS Code's list of MCP servers.",
        root="${workspaceFolder}",
    ),
    "codex": Client(
        "Codex",
        ".codex/config.toml",
        "mcp_servers",
        "Start Codex here and trust the project: only then does it read .codex/config.toml.",
        typed=False,
        takes_cwd=True,
        startup_seconds=10,
    ),
    "gemini": Client(
        "Gemini CLI",
        ".gemini/settings.json",
        "mcpServers",
        "Start a new Gemini CLI session here.",
        instructions="GEMINI.md",
        typed=False,
        takes_cwd=True,
    ),
}
