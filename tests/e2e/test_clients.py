"""No real client runs here: each entry is started by the SDK's client, as its file describes."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError

from tests.fixtures.claude_code import payload
from tests.fixtures.project import WAYPOST, Agent
from waypost.adapters.inbound.cli.root import waypost as cli

THEIRS = '{\n  "theme": "dark",\n  "%s": {\n    "docs": {"command": "docs-server"}\n  }\n}\n'
EXISTING = {
    "claude": (".mcp.json", "mcpServers", THEIRS % "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers", THEIRS % "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers", "// Our servers\n" + THEIRS % "servers"),
    "gemini": (".gemini/settings.json", "mcpServers", THEIRS % "mcpServers"),
    "codex": (
        ".codex/config.toml",
        "mcp_servers",
        '# Our servers\ntheme = "dark"\n\n[mcp_servers.docs]\ncommand = "docs-server"\n',
    ),
}
CHECKED = f"""
    name: Prove it
    description: One step with a check.
    steps:
      - id: prove
        prompt: Prove it.
        verify: {{command: '"{Path(sys.executable).as_posix()}" -c pass'}}
"""


def run(place, *arguments, code=0):
    line = [*arguments, "--project", str(place.folder), "--json"]
    done = CliRunner().invoke(cli, line, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return json.loads(done.stdout)


def examined(place, *arguments, code=0):
    """Without the checks that depend on this machine's SQLite."""
    checks = run(place, "doctor", *arguments, code=code)["checks"]
    return [check for check in checks if check["subject"] != "SQLite"]


def faults(place, *arguments, code=1):
    checks = examined(place, *arguments, code=code)
    assert all(check["fix"] for check in checks if check["status"] != "ok")
    return [f"{c['subject']}: {c['message']} {c['fix']}" for c in checks if c["status"] != "ok"]


def configure(place, client, entry):
    path = place.folder / EXISTING[client][0]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({EXISTING[client][1]: {"waypost": entry}}))


@pytest.mark.anyio
@pytest.mark.parametrize("client", EXISTING)
async def test_the_entry_written_over_a_config_starts_the_server_from_elsewhere(
    place, tmp_path, client
):
    name, key, text = EXISTING[client]
    path, elsewhere = place.folder / name, tmp_path / "elsewhere"
    elsewhere.mkdir()
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    place.define("prove.yml", CHECKED)
    run(place, "init", "--client", client, "--allow-verify", "--mode", "enforce")

    merged = path.read_text()
    assert ("Our servers" in merged) == ("Our servers" in text)
    config = tomllib.loads(merged) if client == "codex" else json.loads(merged[merged.index("{") :])
    assert config["theme"] == "dark" and config[key]["docs"] == {"command": "docs-server"}
    entry = config[key]["waypost"]
    assert entry.get("type") == (None if client in ("codex", "gemini") else "stdio")
    server = StdioServerParameters(
        command=entry["command"], args=entry["args"], cwd=elsewhere, env={"PATH": ""}
    )
    async with Client(server) as connected:
        agent = Agent(connected)
        reply = await agent.call("get_next_step", workflow_id="prove", current_step=0)
        while reply["status"] != "finished":
            reply = await agent.call("get_next_step", workflow_id="prove", current_step=1)
    assert reply["closed"]["evidence"] == "verified"
    assert [line.mode for line in place.open().runs.listing().runs] == ["enforce"]
    assert not list(elsewhere.iterdir())


def test_the_written_hook_line_works_from_elsewhere(place, tmp_path):
    run(place, "init", "--hooks")
    run_id = place.open().playbooks.select("fix-a-bug").run_id
    hooks = json.loads((place.folder / ".claude/settings.json").read_text())["hooks"]
    sent = json.dumps(payload("SessionStart", "s", tmp_path, source="compact"))
    line = hooks["SessionStart"][0]["hooks"][0]["command"]
    done = subprocess.run(line, shell=True, cwd=tmp_path, input=sent.encode(), capture_output=True)
    assert run_id in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.anyio
async def test_playbooks_are_prompts_that_name_the_first_call_and_start_nothing(place):
    place.define("prove.yml", CHECKED)
    place.define("crew/bot_config.json", {"name": "crew", "behaviors": ["shape"]})
    async with place.serve() as agent:
        (prompt,) = (await agent.client.list_prompts()).prompts
        assert (prompt.name, prompt.title) == ("prove", "Prove it")
        assert [(each.name, each.required) for each in prompt.arguments] == [("task", False)]
        (message,) = (await agent.client.get_prompt("prove", {"task": "P = NP"})).messages
        assert 'select_workflow with workflow_id "prove"' in message.content.text
        assert message.content.text.endswith("The task: P = NP")
        assert "Ask me" in (await agent.client.get_prompt("prove")).messages[0].content.text
        with pytest.raises(MCPError, match="Known: prove"):
            await agent.client.get_prompt("crew")
        assert (await agent.call("get_status"))["runs"] == []


def test_doctor_passes_a_portable_set_up_and_misses_no_needed_flag(place, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(WAYPOST).parent}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(tmp_path))
    place.define("prove.yml", CHECKED)
    run(place, "init", "--client=cursor", "--hooks", "--portable", "--allow-verify")
    run(place, "init", "--client=claude")
    checks = examined(place)
    assert [(check["subject"], check["status"]) for check in checks] == [
        ("Project", "ok"),
        ("Definitions", "ok"),
        ("Store", "ok"),
        ("Claude Code", "ok"),
        ("Claude Code", "warning"),
        ("Cursor", "ok"),
        ("Hooks in Cursor", "ok"),
        ("Agents", "ok"),
    ]
    assert checks[4]["fix"] == "Run `waypost init --client claude --allow-verify`."
    assert not (tmp_path / ".waypost").exists()


@pytest.mark.parametrize(
    ("client", "entry", "cause"),
    [
        ("claude", {"command": "no-such-waypost"}, "cannot be started"),
        ("claude", {"command": WAYPOST, "args": "serve"}, "malformed"),
        ("claude", {"url": "http://127.0.0.1:1/mcp"}, "skips an entry"),
        ("claude", {"command": WAYPOST, "args": ["serve", "--bogus"]}, "No such option"),
        (
            "claude",
            {"command": WAYPOST, "args": ["serve", "--project", "${CLAUDE_PROJECT_DIR}"]},
            "literal",
        ),
        ("cursor", {"command": WAYPOST, "args": ["serve"]}, "names no project"),
        ("vscode", {"command": WAYPOST, "args": ["serve", "--project", ".."]}, "another project"),
        (
            "gemini",
            {"command": "sh", "args": ["-c", 'echo Welcome; exec "$0" serve', WAYPOST]},
            "other than the protocol",
        ),
    ],
)
def test_doctor_names_what_is_wrong_with_an_entry(place, client, entry, cause):
    place.define("a.yml", "steps: [{id: a, prompt: A.}]")
    configure(place, client, entry)
    fault = faults(place)[0]
    assert cause in fault and EXISTING[client][0] in fault


def test_doctor_warns_of_an_entry_whose_runs_the_commands_would_not_see(place):
    place.define("a.yml", "steps: [{id: a, prompt: A.}]")
    configure(place, "claude", {"command": WAYPOST, "args": ["serve", "--store", "other.db"]})
    (warning,) = faults(place, code=0)
    assert "a store of its own" in warning


def test_doctor_waits_only_as_long_as_the_client_would(place):
    run(place, "init")
    silent = json.dumps([sys.executable, "-c", "import sys; sys.stdin.read()"])[1:].split(",", 1)
    (place.folder / ".codex").mkdir()
    (place.folder / ".codex/config.toml").write_text(
        f"[mcp_servers.waypost]\ncommand = {silent[0]}\nargs = [{silent[1]}\n"
        "startup_timeout_sec = 0.2\n"
    )
    assert "did not answer in the 0.2 seconds" in faults(place)[0]


def test_doctor_reports_definitions_store_configs_and_hooks_in_one_go(place):
    place.define("bad.yml", "name: Bad\nsteps: [")
    place.store.write_bytes(b"not a database, " * 100)
    (place.folder / ".mcp.json").write_text('{\n"mcpServers": }')
    (place.folder / ".claude").mkdir()
    hook = {"hooks": [{"type": "command", "command": f"{place.folder}/gone/waypost hook"}]}
    (place.folder / ".claude/settings.json").write_text(json.dumps({"hooks": {"Stop": [hook]}}))
    expected = ["bad.yml:", "cannot be used", ".mcp.json:2", "none for Sess", "gone/waypost"]
    for cause, fault in zip(expected, faults(place), strict=True):
        assert cause in fault


def test_doctor_stops_at_wrong_settings_and_creates_no_store_unasked(place):
    run(place, "init")
    (warning,) = faults(place, code=0)
    assert "waypost init --client" in warning and not place.store.exists()
    assert "has no waypost" in faults(place, "--client=gemini")[0]
    (place.folder / ".waypost/config.toml").write_text("\nmood = 'enforce'")
    (fault,) = faults(place)
    assert "config.toml:2" in fault
