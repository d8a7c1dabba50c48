"""The published JSON Schema agrees with the reader."""

import json

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from tests.fixtures.language import FEATURE, OPEN_A_PR, define_feature
from tests.fixtures.project import ROOT, shared
from tests.fixtures.surveys import problems, survey
from waypost.adapters.outbound.formats.playbooks.meanings import STEP_KEYS

SCHEMA = json.loads((ROOT / "docs/playbook.schema.json").read_text("utf-8"))


def faults(playbook):
    data = YAML(typ="safe").load(playbook)
    return [fault.message for fault in Draft202012Validator(SCHEMA).iter_errors(data)]


def test_it_is_a_schema_that_describes_every_key_of_a_step():
    Draft202012Validator.check_schema(SCHEMA)
    keys = SCHEMA["$defs"]["StepShape"]["properties"]
    assert set(STEP_KEYS) < set(keys)
    assert [key for key, part in keys.items() if not part.get("description")] == []


def test_it_accepts_the_whole_language(place):
    define_feature(place)
    assert problems(place) == []
    assert [key for key in STEP_KEYS if f"{key}:" not in FEATURE + OPEN_A_PR] == []
    assert faults(FEATURE) == faults(OPEN_A_PR) == []


def test_it_accepts_the_starters(place):
    found = place.open(definitions=[ROOT / "adapters/starters"]).workspace.library.survey().found
    paths = [ROOT / each.path for each in found.values() if each.definition.kind == "playbook"]
    assert {path.stem: faults(path) for path in paths} == {path.stem: [] for path in paths} != {}


def test_it_accepts_other_peoples_playbooks():
    paths = list(shared("corpus/playbooks/workflows").glob("*.yml"))
    assert [faults(path) for path in paths] == [[]] * 9


@pytest.mark.parametrize(
    ("step", "is_right"),
    [
        ("{id: 1, ask: Which, options: [1, 2], outputs: choice}", True),
        ("{id: a, run: make, needs: [], verify: make check, on_failure: a, timeout: 1h30m}", True),
        ("{id: a, prompt: x, approval: true, returns: {type: [string, 'null']}}", True),
        ("{prompt: No id}", False),
        ("{id: a, wait: 10}", False),
        ("{id: a, finish: done}", False),
        ("{id: a, ask: Which, options: []}", False),
        ("{id: a, steps: [{id: b, run: x}, {run: x}]}", False),
        ("{id: a, run: x, for_each: [1], parallel: 0}", False),
        ("{id: a, run: x, approval: maybe}", False),
        ("{id: a, run: x, on_failure: [{max: 1}]}", False),
        ("{id: a, run: x, verify: {command: x, expect: red}}", False),
        ("{id: a, run: x, returns: {items: {properties: {b: {type: text}}}}}", False),
    ],
)
def test_an_editor_and_check_judge_a_step_alike(place, step, is_right):
    place.define("book.yml", text := f"inputs: {{any: }}\nsteps: [{{id: z, run: x}}, {step}]")
    assert (not faults(text), "book" in survey(place).found) == (is_right, is_right)
