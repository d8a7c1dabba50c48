"""The starters as `init` leaves them, by their scenarios and with their real commands."""

import subprocess
from pathlib import Path

import pytest

import waypost
from tests.fixtures.init import definitions, init, write
from tests.fixtures.playbooks import Lead
from tests.fixtures.project import Place

NAMES = ["add-a-feature", "feature", "fix-a-bug", "improve-a-playbook", "release", "review"]


def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True).strip()


@pytest.fixture
def app(here):
    """A project whose tests pass unless it holds a file named `bug`."""
    write("Makefile", "test:\n\ttest ! -e bug\n")
    init()
    with waypost.open(here, allow_verify=True) as app:
        yield app


def test_each_is_clean_and_its_scenarios_take_every_step(here):
    init()
    place = Place(here)
    checked, tested = place.json("check"), place.json("test")
    assert ([each["name"] for each in checked["definitions"]], checked["problems"]) == (NAMES, [])
    assert tested["playbooks"] == [{"name": name, "untaken": []} for name in NAMES]
    assert [each["problems"] for each in tested["scenarios"] if each["problems"]] == []


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, "pytest -q"),
        ({"Makefile": "pretest: x", "go.mod": ""}, "go test ./..."),
        ({"pyproject.toml": "", "uv.lock": ""}, "uv run pytest -q"),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, "npm test"),
    ],
)
def test_they_run_the_projects_own_tests(here, files, command):
    for name, text in files.items():
        write(name, text)
    assert f"your tests with `{command}`" in init()
    with waypost.open(here) as app:
        bug, feature, release = map(app.workspace.library.get, ["fix-a-bug", "feature", "release"])
    checked = (step for step in (*bug.leaves, *feature.leaves) if step.verify)
    assert {step.verify.command for step in checked} == {command}
    assert release.nodes["test"].step.action.command == command


def test_a_bug_is_fixed_only_after_its_test_has_failed(app):
    lead = Lead(app, "fix-a-bug")
    assert lead.close() == "reproduce" and "it must fail" in lead.reply.step.feedback
    write("bug", "")
    assert [lead.close(), lead.close(), lead.close()] == ["fix", "test", "fix"]
    Path("bug").unlink()
    assert lead.walk() == ["fix", "test", "review"]
    assert (lead.at, lead.answer()) == ("waiting", "finished")


def test_a_release_is_tagged_and_pushed_once(app, here):
    git("init", "-q", "--bare", origin := here.parent / "origin.git")
    git("init", "-q"), git("remote", "add", "origin", origin)
    git("config", "user.name", "Ann"), git("config", "user.email", "ann@example.com")
    git("add", "."), git("commit", "-qm", "Export to CSV")

    def release(version):
        return Lead(app, "release", inputs={"version": version})

    lead = release("1.4.0")
    assert "Export to CSV" in lead.reply.step.prompt
    write("CHANGELOG.md", "## 1.3.0\n")
    assert lead.close() == "changelog"
    write("CHANGELOG.md", "## 1.4.0\n")
    assert [lead.close(), lead.close(), git("tag")] == ["bump", "waiting", ""]
    assert (lead.answer(value="push"), lead.run.outcome) == ("finished", "success")
    assert git("-C", origin, "show", "v1.4.0:CHANGELOG.md") == "## 1.4.0"
    assert "v1.4.0 exists" in release("1.4.0").run.reason
    assert "no commit since" in release("1.5.0").run.reason
    write("CHANGELOG.md", "Unsaved")
    assert "Commit or stash" in release("1.5.0").run.reason


@pytest.mark.parametrize("flags", [[], ["--definitions", "agent-sops"]])
def test_they_can_be_added_beside_a_projects_own_processes_and_replace_none(here, flags):
    write("agent-sops/release.sop.md", "## Steps\n### 1. Ship\nShip it.")
    assert "init --starters" in init(*flags)
    init("--starters")
    assert sorted(definitions()) == NAMES
    assert not (here / ".waypost/definitions/release.yml").exists()
    assert "Nothing to change" in init("--starters")
