"""`extends` adds keys to the steps of a definition of any format."""

import pytest

from tests.fixtures.playbooks import Lead
from tests.fixtures.surveys import problems, survey
from tests.fixtures.translations import Played, read

BASES = {
    "base.yml": "steps: [{id: code, prompt: Code}, {id: test, prompt: Test}]",
    "base.sop.md": "## Steps\n### 1. Code\n### 2. Test\n",
    "base/SKILL.md": "## Step 1: Code\n## Step 2: Test\n",
    "base/workflow.yml": "workflow: {}\nsteps: [{id: code, type: prompt, prompt: Code},"
    " {id: test, type: prompt, prompt: Test}]",
    "other.yaml": "name: base\nnodes: [{id: code, prompt: Code},"
    " {id: test, prompt: Test, depends_on: [code]}]",
    "base.json": '{"id": "x", "name": "X", "version": "1", "steps":'
    ' [{"id": "code", "title": "Code"}, {"id": "test", "title": "Test"}]}',
}
SAFE = """\
extends: base
description: Safer
steps:
  test:
    verify: {files: [done]}
    approval: required
    on_failure: {goto: code, max: 1}
"""


@pytest.mark.parametrize("name", BASES)
def test_a_check_a_route_and_a_gate_are_added_whatever_the_format(place, name):
    place.define(f"theirs/{name}", BASES[name])
    assert read(place.define("safe.yml", SAFE), place.definitions).description == "Safer"
    assert (sorted(survey(place).found), problems(place)) == (["base", "safe"], [])
    lead = Lead(place.open(), "safe")
    assert [lead.close(), lead.close(), lead.close()] == ["test", "code", "test"]
    (place.folder / "done").touch()
    assert (lead.close(), lead.answer()) == ("waiting", "finished")


@pytest.mark.parametrize("name", BASES)
def test_any_format_can_be_used_by_its_name(place, name):
    place.define(f"theirs/{name}", BASES[name])
    place.define("user.yml", "steps: [{id: it, uses: base}]")
    assert Lead(place.open(), "user").walk() == ["it.code", "it.test"]


def test_an_id_that_has_gone_is_reported_as_soon_as_the_original_changes(place):
    place.define("base.sop.md", BASES["base.sop.md"])
    place.define("safe.yml", SAFE)
    library = place.open().workspace.library
    assert library.get("safe")
    place.define("base.sop.md", "## Steps\n### 1. Code\n### 2. Tests\n")
    assert library.get("safe") is None
    assert problems(place) == [("error", 4, "'base' has no step 'test'. Did you mean 'tests'?")]


def test_under_the_originals_name_it_takes_its_place_also_while_it_is_wrong(place):
    place.define("theirs/base.sop.md", BASES["base.sop.md"])
    place.define("base.yml", SAFE)
    assert survey(place).found["base"].definition.steps[1].approval and not problems(place)
    place.define("base.yml", SAFE.replace("test:", "gone:"))
    assert survey(place).found == {}


def test_keys_are_replaced_merged_or_taken_away_at_any_depth(place):
    place.define("theirs/old.md", "Old")
    place.define("new.md", "New {{ inputs.b }}")
    steps = """
        inputs: {a: {default: 1}}
        steps:
          - id: group
            steps:
              - {id: kept, prompt_file: old.md, approval: required}
              - {id: 1.10, prompt: Old}
          - id: in
            uses: {steps: [{id: test, run: make, env: {A: a}}]}
        """
    place.define("theirs/base.yml", steps)
    changes = "{kept: {approval: null}, 1.10: {prompt_file: new.md}, in.test: {env: {B: b}}}"
    place.define("mid.yml", f"extends: base\ninputs: {{b: {{default: 2}}}}\nsteps: {changes}")
    process = read(place.define("top.yml", "extends: mid\nsteps: {}"), place.definitions)
    run = Played(process)
    assert (run.prompts["kept"], run.prompts["1.10"], run.asked) == ("Old", "New 2", [])
    assert [*process.inputs, *process.nodes["in.test"].step.env] == ["a", "b", "A", "B"]


@pytest.mark.parametrize(
    ("text", "severity", "line", "words"),
    [
        ("extends: bas\nsteps: {}", "error", 1, "Did you mean 'base'?"),
        ("extends: safe\nsteps: {}", "error", 1, "no playbook named 'safe'"),
        ("extends: talk\nsteps: {}", "error", 1, "only a playbook can be extended"),
        ("extends: base\nsteps:\n  test: yes", "error", 3, "keys and values"),
        ("extends: base\nsteps:\n  test:\n    on_failure: cod", "error", 4, "mean 'code'?"),
        ("extends: base\nsteps:\n  test:\n    aproval: required", "warning", 4, "mean 'approval'?"),
        ("extends: base\nsteps:\n  - {id: a, prompt: x}", "warning", 1, "by their ids"),
    ],
)
def test_a_mistake_is_reported_on_the_extensions_own_line(place, text, severity, line, words):
    place.define("base.sop.md", BASES["base.sop.md"])
    place.define("talk.yml", "flows: {a: {steps: [{step: a, type: say, message: Hello}]}}")
    place.define("safe.yml", text)
    [problem] = survey(place).problems
    assert (problem.severity, problem.line) == (severity, line)
    assert problem.path.endswith("safe.yml") and words in problem.message


def test_a_cycle_of_extensions_is_refused(place):
    place.define("a.yml", "extends: b\nsteps: {}")
    place.define("b.yml", "extends: a\nsteps: {}")
    assert "`extends` makes a cycle: a extends b extends a." in [m for *_, m in problems(place)]
