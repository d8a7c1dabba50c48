import json
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import waypost
from tests.support import WAYPOST, shared
from waypost.adapters.cli.root import waypost as cli
from waypost.adapters.clients import CLIENTS, jsonc

BOOK = "steps: [{id: look, prompt: Look.}]"
EVERYTHING = [*(f"--client={name}" for name in CLIENTS), "--hooks", "--instructions"]
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture
def here(tmp_path, monkeypatch):
    folder = tmp_path / "my projéct"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def init(*arguments, code=0):
    done = CliRunner().invoke(cli, ["init", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read(name):
    text = Path(name).read_text("utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else jsonc.loads(text)


def entry(name):
    return read(CLIENTS[name].file)[CLIENTS[name].key]["waypost"]


def snapshot(folder):
    return {p: p.is_file() and (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*")}


def git(*arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *who, *arguments], check=True, capture_output=True).stdout


def definitions():
    with waypost.open() as app:
        survey = app.workspace.library.survey()
    assert not [problem for problem in survey.problems if problem.severity == "error"]
    return {name: found.definition.kind for name, found in survey.found.items()}


def test_an_empty_project_gets_only_playbooks_and_a_first_sentence(here):
    said = init()
    assert "fix-a-bug" in definitions() and set(definitions().values()) == {"playbook"}
    assert said.splitlines()[-1].strip().startswith("Use waypost's fix-a-bug playbook")
    assert "waypost:begin" in said and not Path("AGENTS.md").exists()


def test_a_second_run_changes_nothing_with_or_without_the_flags(here):
    init(*EVERYTHING, "--allow-verify", "--mode=enforce", "--store=data/log.db", "--actor=ann")
    before = snapshot(here.parent)
    assert "Nothing to change" in init(*EVERYTHING, "--allow-verify", "--mode=enforce")
    assert "Nothing to change" in init()
    assert snapshot(here.parent) == before


def test_a_dry_run_writes_nothing_and_names_what_a_real_one_writes(here):
    assert '+    "waypost": {' in init(*EVERYTHING, "--dry-run")
    planned = json.loads(init(*EVERYTHING, "--dry-run", "--json"))["files"]
    assert not list(here.iterdir())
    init(*EVERYTHING)
    written = {path for path in here.parent.rglob("*") if path.is_file()}
    assert written == {here / file["path"] for file in planned}


def test_definitions_already_there_are_used_in_place_of_starters(here):
    write("team/process/review.yml", BOOK)
    write("release.yml", BOOK)
    write("ci/ship.yml", BOOK)
    write("ci/chart.yml", "image: {{ .Values.image }\n")
    write("node_modules/other/theirs.yml", BOOK)
    write("tsconfig.json", "{ // no definition\n}")
    assert "Use waypost's" in init()
    assert read(".waypost/config.toml")["definitions"] == [
        ".waypost/definitions",
        "ci/ship.yml",
        "release.yml",
        "team/process",
    ]
    assert definitions().keys() == {"review", "release", "ship"}


def test_real_playbooks_are_found_with_their_prompts(here):
    corpus = shared("corpus/playbooks")
    shutil.copytree(corpus, here / "docs" / "playbook")
    init()
    with waypost.open() as found, waypost.open(definitions=corpus) as original:
        for name, each in original.workspace.library.survey().found.items():
            assert found.workspace.library.get(name) == each.definition
    assert len(definitions()) == 9


def test_a_broken_definition_is_named_and_not_covered_up_by_starters(here):
    write(".waypost/definitions/fix-a-bug.yml", "steps: [")
    assert "fix-a-bug.yml:" in init()
    assert [path.name for path in Path(".waypost/definitions").iterdir()] == ["fix-a-bug.yml"]


def test_shared_settings_go_in_the_config_and_serving_flags_in_the_entry(here, monkeypatch):
    write(".waypost/config.toml", "# Ours\nmode = 'advise'\n\n[limits]\nsteps = 50\n")
    write("flows/a.yml", BOOK)
    monkeypatch.chdir("flows")
    init("--client=claude", "--definitions=.", "--mode=enforce", "--bridge=../game")
    init("--handlers=shop", "--handlers=bank", "--allow-verify")
    init("--handlers=till")
    monkeypatch.chdir(here)
    assert Path(".waypost/config.toml").read_text().startswith("# Ours\n")
    assert read(".waypost/config.toml") == {
        "mode": "enforce",
        "definitions": ["flows"],
        "limits": {"steps": 50},
    }
    flags = ["--bridge", str(here / "game"), "--handlers", "till", "--allow-verify"]
    assert entry("claude")["args"] == ["serve", "--project", str(here), *flags]


def test_with_no_client_the_serving_flags_are_kept_in_the_config(here):
    init("--allow-verify", "--handlers=shop", "--bridge=game")
    kept = read(".waypost/config.toml")
    assert kept == {"allow_verify": True, "handlers": ["shop"], "bridge": "game"}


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


def test_a_repository_inside_another_project_is_a_project_of_its_own(here):
    (here.parent / ".waypost").mkdir()
    Path(".git").mkdir()
    init()
    assert Path(".waypost/config.toml").exists()
    assert not list((here.parent / ".waypost").iterdir())


def test_only_the_text_between_the_marks_is_replaced(here):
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


def test_a_portable_set_up_holds_no_path_of_this_machine_and_stays_so(here, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(WAYPOST).parent))
    init(*EVERYTHING, "--portable")
    assert "Nothing to change" in init()
    for path in filter(Path.is_file, here.rglob("*")):
        assert here.name not in path.read_text("utf-8") and WAYPOST not in path.read_text("utf-8")
    assert entry("cursor")["args"] == ["serve", "--project", "${workspaceFolder}"]


@pytest.mark.parametrize(
    "runs", [[["--portable", "--bridge=game"]], [["--bridge=game"], ["--portable"]]]
)
def test_a_portable_set_up_keeps_the_bridge_relative_to_the_project(here, runs):
    for flags in runs:
        init("--client=claude", *flags)
    assert entry("claude")["args"] == ["serve"]
    assert read(".waypost/config.toml")["bridge"] == "game"


def test_a_bridge_inside_a_moved_project_moves_with_it(here, monkeypatch):
    init("--client=claude", "--bridge=game")
    monkeypatch.chdir(here.parent)
    moved = here.rename(here.with_name("moved"))
    monkeypatch.chdir(moved)
    init()
    assert entry("claude")["args"][-2:] == ["--bridge", str(moved / "game")]


def test_a_setting_given_anew_is_not_overruled_by_an_old_entry(here):
    old = {"command": "waypost", "args": ["serve", "--mode", "observe", "--allow-verify"]}
    write(".mcp.json", json.dumps({"mcpServers": {"waypost": old}}))
    init("--mode=enforce", "--portable")
    assert entry("claude")["args"] == ["serve", "--allow-verify"]
    assert read(".waypost/config.toml")["mode"] == "enforce"


def test_hooks_with_a_windows_launcher_are_not_added_twice(here, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: "C:/Tools/Scripts/waypost.EXE")
    init("--hooks")
    assert "Nothing to change" in init("--hooks")


@pytest.mark.parametrize(
    "store", ["postgresql://ann:hunter2@127.0.0.1:1/team", "dbname=team password=hunter2"]
)
def test_a_password_is_neither_written_nor_shown(here, store):
    said = init("--store", store, code=1)
    assert "PGPASSWORD" in said and "hunter2" not in said
    assert not list(here.iterdir())


@needs_git
@pytest.mark.parametrize("flags", [[], ["--store=data/[a] log.db"]])
def test_git_sees_the_set_up_and_not_the_store(here, flags):
    git("init")
    write(".gitignore", "*.pyc")
    init(*flags)
    git("add", ".")
    with waypost.open() as app:
        app.playbooks.select("fix-a-bug")
        assert git("ls-files", "--others", "--exclude-standard") == b""
    assert b".waypost/definitions/fix-a-bug.yml" in git("ls-files")
    assert Path(".gitignore").read_text().splitlines()[0] == "*.pyc"


@needs_git
@pytest.mark.parametrize("share", [True, False])
def test_worktrees_share_a_store_if_asked_and_keep_their_own_definitions(here, share):
    git("init")
    init(*["--share-worktrees"] * share)
    git("add", ".")
    git("commit", "-m", "Set up")
    branch = here.parent / "branch"
    git("worktree", "add", branch)
    (branch / ".waypost/definitions/new.yml").write_text(BOOK)
    with waypost.open(branch) as there, waypost.open(here) as main:
        there.playbooks.select("new")
        assert [run.definition for run in main.runs.listing().runs] == ["new"] * share
        assert main.workspace.library.get("new") is None


def test_a_store_that_only_a_variable_names_is_warned_of(here, monkeypatch):
    monkeypatch.setenv("WAYPOST_STORE", "elsewhere.db")
    assert "WAYPOST_STORE is set here" in init("--client", "claude")
    assert "WAYPOST_STORE" not in init("--store", "elsewhere.db")
