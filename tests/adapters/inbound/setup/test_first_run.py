"""What `init` finds and adds in a project."""

import json
import shutil
from pathlib import Path

import waypost
from tests.fixtures.init import BOOK, EVERYTHING, definitions, init, read, snapshot, write
from tests.fixtures.project import shared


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


def test_a_repository_inside_another_project_is_a_project_of_its_own(here):
    (here.parent / ".waypost").mkdir()
    Path(".git").mkdir()
    init()
    assert Path(".waypost/config.toml").exists()
    assert not list((here.parent / ".waypost").iterdir())
