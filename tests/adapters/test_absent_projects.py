"""Where there is no project, or it has gone."""

import json
import os
import shutil
import subprocess

import pytest
from mcp import Client, StdioServerParameters

import waypost
from tests.fixtures.init import BOOK
from tests.fixtures.project import WAYPOST, Agent


def run(folder, *arguments, **variables):
    return subprocess.run(
        [WAYPOST, *arguments],
        cwd=folder,
        env=os.environ | variables,
        input="",
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    "command", [["serve"], ["chat"], ["run", "errand"], ["run", "errand", "--task", "x"]]
)
def test_a_command_that_needs_definitions_makes_no_project(tmp_path, command):
    assert "There is no project" in run(tmp_path, *command).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.anyio
async def test_a_server_with_no_project_answers_but_starts_no_run_that_it_could_not_keep(tmp_path):
    async with Client(StdioServerParameters(command=WAYPOST, args=["serve"], cwd=tmp_path)) as sdk:
        assert (await Agent(sdk).call("get_status"))["runs"] == []
        (tmp_path / ".waypost/definitions").mkdir(parents=True)
        (tmp_path / ".waypost/definitions/late.yml").write_text(BOOK)
        await Agent(sdk).refused("get_priors", definition="late")
        assert "select_workflow" not in await Agent(sdk).tools()


def test_a_server_that_is_given_definitions_says_that_it_starts_a_project(tmp_path):
    (tmp_path / "book.yml").write_text(BOOK)
    assert "one is started" in run(tmp_path, "serve", "--definitions", "book.yml").stderr
    assert (tmp_path / ".waypost/events.db").exists()


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("CLAUDE_PROJECT_DIR", "${projectRoot}", "nothing expanded"),
        ("CLAUDE_PROJECT_DIR", "elsewhere", "does not exist"),
        ("WAYPOST_STORE", "$HOME/log.db", "'$HOME'"),
        ("WAYPOST_STORE", "%APPDATA%/log.db", "'%APPDATA%'"),
    ],
)
def test_no_folder_is_made_from_a_wrong_variable(tmp_path, variable, value, words):
    done = run(tmp_path, "serve", **{variable: value})
    assert (done.returncode, words in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_init_below_a_project_says_where_it_works(place):
    (place.folder / "web").mkdir()
    [warning] = json.loads(run(place.folder / "web", "init", "--dry-run", "--json").stdout)[
        "warnings"
    ]
    assert str(place.folder) in warning and "--project ." in warning


@pytest.mark.parametrize("gone", [".", ".waypost"])
def test_a_lookup_says_that_the_project_has_gone_until_it_is_back(place, tmp_path, gone):
    place.define("book.yml", BOOK)
    app = place.open(store=tmp_path / "events.db")
    app.playbooks.select("book")
    shutil.move(place.folder / gone, tmp_path / "away")
    for lookup in (
        lambda: app.playbooks.select("book"),
        lambda: app.guidance.start("habits", "Look around"),
        lambda: app.priors("other"),
    ):
        with pytest.raises(waypost.WaypostError, match="was moved or deleted"):
            lookup()
    shutil.move(tmp_path / "away", place.folder / gone)
    assert app.playbooks.select("book").total_steps == 1
