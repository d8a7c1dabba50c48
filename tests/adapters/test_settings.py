import os
import re
import tomllib

import pytest

from tests.fixtures.project import ROOT
from waypost.adapters.settings import Settings, load_settings
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.limits import Limits


@pytest.fixture
def config(place, monkeypatch):
    monkeypatch.chdir(place.folder)
    return place.folder / ".waypost" / "config.toml"


def test_the_project_is_the_nearest_folder_upward_with_waypost(place, monkeypatch):
    monkeypatch.chdir(place.definitions)
    settings = load_settings()
    assert (settings.project, settings.store) == (str(place.folder), str(place.store))
    assert settings.definitions == (str(place.definitions),)


def test_claude_codes_project_beats_the_folder_and_loses_to_our_own(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_settings().project == str(tmp_path)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(place.folder))
    assert load_settings().project == str(place.folder)
    monkeypatch.setenv("WAYPOST_PROJECT", ".")
    assert load_settings().project == str(tmp_path)


def test_a_flag_beats_a_variable_which_beats_the_config(config, monkeypatch):
    config.write_text('mode = "observe"\nallow_verify = true')
    assert load_settings(mode=None).mode == "observe"
    monkeypatch.setenv("WAYPOST_MODE", "Advise")
    monkeypatch.setenv("WAYPOST_ALLOW_VERIFY", "false")
    assert (load_settings().mode, load_settings().allow_verify) == ("advise", False)
    assert load_settings(mode="enforce").mode == "enforce"


def test_paths_start_from_the_project_in_the_config_and_from_here_elsewhere(
    place, config, monkeypatch
):
    config.write_text('store = "log.db"\ndefinitions = "flows"')
    monkeypatch.chdir(place.definitions)
    assert load_settings().store == str(place.folder / "log.db")
    assert load_settings().definitions == (str(place.folder / "flows"),)
    assert load_settings(store="log.db").store == str(place.definitions / "log.db")
    monkeypatch.setenv("WAYPOST_DEFINITIONS", os.pathsep.join("ab"))
    assert load_settings().definitions == tuple(str(place.definitions / name) for name in "ab")
    assert load_settings(store="postgresql:///team").store == "postgresql:///team"


def test_a_config_saved_on_windows_and_spelt_like_flags_reads_the_same(config):
    config.write_bytes(b"\xef\xbb\xbfallow-verify = true\r\n[limits]\r\ncall-bytes = 9\r\n")
    settings = load_settings()
    assert (settings.allow_verify, settings.limits.call_bytes) == (True, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nmode = 'loud'", "config.toml:2: mode must be one of observe, advise, enforce"),
        ("\nstor = 'a'", "config.toml:2: there is no setting 'stor'; the nearest is 'store'"),
        ("\n'?' = 1", "there is no setting '?'"),
        ("bridge_request_ids = true\nbridge = 3", "config.toml:2: Expected `str"),
        ("[limits]\n\nsteps = 0", "config.toml:3: Expected `int` >= 1"),
        ("[limits]\nstep = 1", "config.toml:2: there is no setting 'step'; the nearest is 'steps'"),
        ("\ndefinitions = [1]", "config.toml:2"),
        ("\nmode = enforce", "line 2"),
        ("store = '${HOME}/log.db'", "literal"),
    ],
)
def test_a_wrong_config_names_the_cause_and_line(config, text, cause):
    config.write_text(text)
    with pytest.raises(InvalidInput, match=re.escape(cause)):
        load_settings()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"project": "${workspaceFolder}"}, "literal"),
        ({"project": "~no-such-user"}, "does not exist"),
        ({"allow_verify": "perhaps"}, "The allow_verify setting is wrong"),
    ],
)
def test_a_wrong_flag_is_not_blamed_on_the_config(config, flags, cause):
    config.write_text("mode = 'advise'")
    with pytest.raises(InvalidInput, match=cause):
        load_settings(**flags)


def test_a_worktree_of_a_bare_repository_shares_a_store_inside_it(place, config, tmp_path):
    config.write_text("share_worktrees = true")
    own = tmp_path / "bare.git" / "worktrees" / "project"
    (place.folder / ".git").write_text("gitdir: ../bare.git/worktrees/project\n")
    with pytest.raises(InvalidInput, match="git worktree repair"):
        load_settings()
    own.mkdir(parents=True)
    assert load_settings().store == str(place.store), "as in a submodule"
    (own / "commondir").write_text("../..\n")
    assert load_settings().store == str(tmp_path / "bare.git" / ".waypost" / "events.db")
    assert load_settings(store="own.db").store == str(place.folder / "own.db")


def test_the_manual_lists_every_setting_and_limit_and_its_example_loads(config):
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    for name in set(Settings.__struct_fields__) - {"limits"}:
        assert f"| `{name}` |" in page
    for name in Limits.__struct_fields__:
        assert f"| `{name}` | {getattr(Limits(), name):,} |" in page
    example = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    config.write_text(example)
    assert load_settings().limits == Limits(**tomllib.loads(example)["limits"]) != Limits()
