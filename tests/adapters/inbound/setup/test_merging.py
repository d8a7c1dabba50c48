"""`init` over files that are someone else's too."""

import json
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.fixtures.init import EVERYTHING, entry, init, read, snapshot, write
from tests.fixtures.project import WAYPOST
from waypost.adapters.settings import VARIABLES


def test_an_older_entry_keeps_its_other_keys_and_flags(here):
    old = {"command": "uvx", "args": ["waypost", "serve", "--project=/gone", "--allow-verify"]}
    write(".mcp.json", json.dumps({"mcpServers": {"waypost": old | {"env": {"A": "1"}}}}))
    init()
    assert entry("claude") == {
        "type": "stdio",
        "command": WAYPOST,
        "args": ["serve", "--project", str(here), "--allow-verify"],
        "env": {"A": "1"},
    }


def test_an_entry_for_a_shared_server_is_left_alone(here):
    text = '{"mcpServers": {"waypost": {"type": "http", "url": "http://127.0.0.1:1/mcp"}}}'
    write(".mcp.json", text)
    assert "left alone" in init("--client=claude")
    assert Path(".mcp.json").read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        'model = "o3"\n[mcp_servers.docs]\ncommand = "d"\n[tui]\nx = 1\n[mcp_servers.b]\nurl = "u"',
        'mcp_servers = { docs = { command = "d" } }\n',
        'mcp_servers.docs.command = "d"\nmodel = "o3"\n',
        '[mcp_servers.waypost]\ncommand = "old"\n[mcp_servers.waypost.env]\nA = "1"\n',
    ],
)
def test_each_way_of_writing_toml_tables_merges(here, text):
    write(".codex/config.toml", text)
    init("--client=codex")
    before, after = tomllib.loads(text), read(".codex/config.toml")
    ours = {"command": WAYPOST, "args": ["serve", "--project", str(here)], "cwd": str(here)}
    ours |= {"required": True, "default_tools_approval_mode": "approve", "tool_timeout_sec": 3600}
    ours |= {"env_vars": [*VARIABLES, "PGPASSWORD"], "startup_timeout_sec": 60}
    before["mcp_servers"]["waypost"] = before["mcp_servers"].get("waypost", {}) | ours
    assert after == before


def test_a_file_saved_on_windows_keeps_its_line_endings(here):
    write(".vscode/mcp.json", b'\xef\xbb\xbf{\r\n\t// ours\r\n\t"inputs": [],\r\n}\r\n')
    init("--client=vscode")
    saved = Path(".vscode/mcp.json").read_bytes()
    assert saved.startswith(b'{\r\n\t// ours\r\n\t"inputs": [],\r\n\t"servers": {\r\n\t\t"waypost"')
    assert saved.count(b"\n") == saved.count(b"\r\n")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".cursor/mcp.json", '{\n"a": 1\n"b": 2}', "mcp.json:3"),
        (".cursor/mcp.json", '{"mcpServers": []}', "'mcpServers' must hold an object"),
        (".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (".codex/config.toml", "a = 1\nb = ?", "line 2"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "'hooks.Stop' must hold a list"),
        ("AGENTS.md", "Ours\n<!-- waypost:begin -->\nMore of ours", "AGENTS.md:2"),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_nothing_is_written(here, name, content, cause):
    write(name, content)
    before = snapshot(here)
    assert cause in init(*EVERYTHING, code=1)
    assert snapshot(here) == before


def test_a_link_is_followed_inside_the_project_and_never_out_of_it(here):
    write("AGENTS.md", "# Ours")
    Path("CLAUDE.md").symlink_to("AGENTS.md")
    init(*EVERYTHING)
    assert Path("CLAUDE.md").is_symlink()
    assert Path("AGENTS.md").read_text().count("waypost:begin") == 1
    shutil.rmtree(".cursor")
    (here.parent / "dotfiles").mkdir()
    Path(".cursor").symlink_to(here.parent / "dotfiles")
    assert "outside the project" in init("--client=cursor", code=1)
    assert not list((here.parent / "dotfiles").iterdir())


def test_only_the_text_between_the_markers_is_replaced(here):
    write("CLAUDE.md", "Top\n<!-- waypost:begin -->\nold\n<!-- waypost:end -->\nBottom\n")
    init("--client=claude", "--instructions")
    text = Path("CLAUDE.md").read_text()
    assert text.startswith("Top\n<!--") and text.endswith("-->\nBottom\n")
    assert "get_status" in text and "old" not in text


def test_hooks_join_those_that_are_there(here):
    theirs = {"matcher": "Edit", "hooks": [{"type": "command", "command": "ruff format"}]}
    older = {"hooks": [{"type": "command", "command": "uvx waypost hook", "timeout": 3}]}
    settings = {"model": "opus", "hooks": {"PostToolUse": [theirs], "Stop": [older]}}
    write(".claude/settings.json", json.dumps(settings))
    init("--hooks")
    merged = read(".claude/settings.json")
    line = shlex.join([WAYPOST, "hook", "--project", str(here)])
    ours = {"type": "command", "command": line, "timeout": 10}
    assert merged["model"] == "opus" and entry("claude")
    assert merged["hooks"] == {
        "SessionStart": [{"hooks": [ours]}],
        "PreToolUse": [{"matcher": "Bash|PowerShell", "hooks": [ours]}],
        "PostToolUse": [theirs, {"matcher": "*", "hooks": [ours]}],
        "PostToolUseFailure": [{"matcher": "*", "hooks": [ours]}],
        "Stop": [{"hooks": [ours | {"timeout": 3}]}],
    }


def test_hooks_with_a_windows_launcher_are_not_added_twice(here, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: "C:/Tools/Scripts/waypost.EXE")
    init("--hooks")
    assert "Nothing to change" in init("--hooks")
