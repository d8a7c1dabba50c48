"""Where `init` keeps the settings that it was given."""

import json
from pathlib import Path

import pytest

from tests.fixtures.init import BOOK, EVERYTHING, entry, init, read, write
from tests.fixtures.project import WAYPOST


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


@pytest.mark.parametrize(
    "store", ["postgresql://ann:hunter2@127.0.0.1:1/team", "dbname=team password=hunter2"]
)
def test_a_password_is_neither_written_nor_shown(here, store):
    said = init("--store", store, code=1)
    assert "PGPASSWORD" in said and "hunter2" not in said
    assert not list(here.iterdir())


def test_a_store_that_only_a_variable_names_is_warned_of(here, monkeypatch):
    monkeypatch.setenv("WAYPOST_STORE", "elsewhere.db")
    assert "WAYPOST_STORE is set here" in init("--client", "claude")
    assert "WAYPOST_STORE" not in init("--store", "elsewhere.db")
