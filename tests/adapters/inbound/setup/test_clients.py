import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.fixtures.init import BOOK, EVERYTHING, here, init, read, write  # noqa: F401
from waypost.adapters.inbound.cli.root import waypost as cli

pytestmark = pytest.mark.usefixtures("here")

THEIRS = {
    ".mcp.json": '{\n  "mcpServers": {\n    "a": {"command": "a"} // mine\n  }\n}\n',
    ".claude/settings.json": '{\r\n  "model": "x"\r\n}\r\n',
    ".cursor/hooks.json": json.dumps(
        {"version": 1, "hooks": {"stop": [{"command": "a"}]}}, indent=2
    ),
    ".codex/config.toml": '# Mine.\nmodel = "x"\n\n[mcp_servers.a]\ncommand = "a"\n',
    "AGENTS.md": "# Rules\n",
}


def files():
    found = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != ".waypost")
    return {path.as_posix(): path.read_bytes().decode() for path in found}


def doctor(client):
    done = CliRunner().invoke(cli, ["doctor", "--json", "--client", client], catch_exceptions=False)
    document = json.loads(done.stdout)
    faults = [c["message"] + c["fix"] for c in document["checks"] if c["status"] != "ok"]
    return " ".join(faults), " ".join(check["message"] for check in document["not_checked"])


def test_remove_leaves_the_users_files_as_they_were():
    for name, text in THEIRS.items():
        write(name, text)
    init(*EVERYTHING)
    init("--remove", "--client", "cursor")
    assert not Path(".cursor/mcp.json").exists() and "waypost" in files()["AGENTS.md"]
    before = files()
    assert "would delete opencode.json" in init("--remove", "--dry-run") and files() == before
    init("--remove")
    assert files() == THEIRS and Path(".waypost/config.toml").exists()
    assert "Nothing to change" in init("--remove")


def test_a_broken_file_that_never_mentions_waypost_stops_neither_init_nor_remove():
    theirs = {".claude/settings.json": "{broken", ".cursor/mcp.json": "{broken"}
    for name, text in theirs.items():
        write(name, text)
    init("--client", "claude")
    assert "waypost" in files()[".mcp.json"]
    init("--remove")
    assert files() == theirs


def test_remove_keeps_what_was_added_beside_waypost():
    init("--client", "codex", "--hooks")
    other, hooks = {"type": "command", "command": "mine"}, read(".codex/hooks.json")
    hooks["hooks"]["Stop"][0]["hooks"].append(other)
    write(".codex/hooks.json", json.dumps(hooks))
    write(".codex/config.toml", files()[".codex/config.toml"] + "\n# About b.\n[b]\nc = 1\n")
    init("--remove")
    assert read(".codex/hooks.json") == {"hooks": {"Stop": [{"hooks": [other]}]}}
    assert files()[".codex/config.toml"].strip() == "# About b.\n[b]\nc = 1"


def test_init_says_what_it_permits_and_leaves_a_choice_that_was_made():
    write(".gemini/settings.json", '{"mcpServers": {"waypost": {"trust": false}}}')
    said = init("--client", "gemini", "--client", "codex", "--hooks")
    assert "`default_tools_approval_mode` lets the agent" in said and "/hooks" in said
    assert read(".gemini/settings.json")["mcpServers"]["waypost"]["trust"] is False


def test_installed_clients_are_named_and_set_up_only_when_the_user_agrees(tmp_path, monkeypatch):
    for program in ("opencode", "cursor"):
        write(tmp_path / "bin" / program, "")
        (tmp_path / "bin" / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "Found here: Cursor, opencode" in init() and files() == {}
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)
    CliRunner().invoke(cli, ["init", "--no-instructions"], input="n\ny\n", catch_exceptions=False)
    assert sorted(files()) == [".opencode/plugins/waypost.js", "opencode.json"]


@pytest.mark.parametrize(
    ("client", "file", "trusting"),
    [
        ("codex", ".codex/config.toml", "[projects.{}]\ntrust_level = 'trusted'"),
        ("gemini", ".gemini/trustedFolders.json", '{{{}: "TRUST_FOLDER"}}'),
    ],
)
def test_doctor_warns_until_the_client_trusts_the_folder(
    tmp_path, monkeypatch, client, file, trusting
):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write(".waypost/definitions/book.yml", BOOK)
    init("--client", client, "--hooks")
    assert "does not trust" in doctor(client)[0]
    write(tmp_path / "home" / file, trusting.format(json.dumps(str(Path.cwd()))))
    faults, unchecked = doctor(client)
    assert "trust" not in faults and ("switched on" in unchecked) == (client == "codex")


def test_doctor_finds_all_that_a_bare_entry_lacks(monkeypatch):
    init("--client", "codex")
    write(".codex/config.toml", files()[".codex/config.toml"].partition("required")[0])
    monkeypatch.setenv("WAYPOST_MODE", "enforce")
    faults, unchecked = doctor("codex")
    assert "`required`" in faults and "not pass on WAYPOST_MODE" in faults
    assert "waits 60 seconds" in faults and "There are none" in unchecked
