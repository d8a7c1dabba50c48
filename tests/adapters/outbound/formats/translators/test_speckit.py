"""Spec Kit's gates, commands and refusals. Its own engine judges the rest, in another file."""

from textwrap import dedent

import pytest

from tests.fixtures.translations import (
    FAILS,
    Played,
    gives,
    read,
    refusal,
    reports,
    save,
    survey_of,
)

HEAD = """\
workflow: {id: flow, description: A flow}
inputs:
  spec: {required: true, prompt: What to build}
  size: {type: number, default: "3"}
  maybe: {type: boolean}
steps:
"""
SPEC = {"spec": "tides"}


def workflow(place, steps):
    return save(place, ".specify/workflows/flow/workflow.yml", HEAD + dedent(steps))


def test_an_input_is_optional_unless_it_is_required(place):
    process = read(workflow(place, "- {id: a, type: prompt, prompt: '${{ inputs.size }}'}"))
    assert (process.name, process.description) == ("flow", "A flow")
    assert process.inputs == {
        "spec": {"type": "string", "description": "What to build"},
        "size": {"type": "number", "default": 3},
        "maybe": {"type": "boolean", "default": None},
    }
    assert Played(process, SPEC).prompts["a"] == "$3"


@pytest.mark.parametrize(
    ("keys", "answers", "path", "outcome"),
    [
        ("", ["approve"], "g next", "success"),
        ("", ["reject"], "g g-rejected", "failure"),
        (", continue_on_error: true", ["reject"], "g g-rejected", "failure"),
        (", options: [ship, Abort, later]", ["Abort"], "g g-rejected", "failure"),
        (", options: [ship, 'no']", ["no"], "g next", "success"),
        (", on_reject: skip", ["reject"], "g next", "success"),
        (", on_reject: retry", ["reject"] * 5 + ["approve"], "g g g g g g next", "success"),
        (", verdict_input: spec", ["approve"], "g next", "success"),
    ],
)
def test_a_gate_does_what_its_answer_calls_for(place, keys, answers, path, outcome):
    steps = f"""
        - {{id: g, type: gate, message: Fine, show_file: "{{{{ inputs.spec }}}}.md"{keys}}}
        - {{id: next, type: prompt, prompt: "{{{{ steps.g.output.choice }}}}"}}
        """
    run = Played(read(workflow(place, steps)), SPEC, g=[{"answer": each} for each in answers])
    assert (run.path, run.outcome, len(run.asked)) == (path, outcome, len(answers))
    assert "tides.md" in run.prompts["g"] and run.prompts.get("next", answers[-1]) == answers[-1]


def test_an_agents_failure_ends_the_run_unless_it_may_continue(place):
    steps = """
        - {id: a, type: prompt, prompt: A, continue_on_error: true}
        - id: broke
          type: if
          condition: "{{ steps.a.output.exit_code != 0 }}"
          then: [{id: mend, type: prompt, prompt: Mend}]
        - {id: b, type: prompt, prompt: B}
        - {id: c, type: prompt, prompt: C}
        """
    process = read(workflow(place, steps))
    assert Played(process, SPEC).path == "a b c"
    run = Played(process, SPEC, a=FAILS, b=FAILS)
    assert (run.path, run.outcome) == ("a mend b", "failure")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".claude/skills/speckit-git-commit/SKILL.md", "---\nname: x\n---\nCommit $ARGUMENTS."),
        (".opencode/commands/speckit.git.commit.md", "Commit $ARGUMENTS."),
        (".github/agents/speckit.git.commit.agent.md", "Commit $ARGUMENTS."),
        (".gemini/commands/speckit.git.commit.toml", 'prompt = "Commit {{args}}."'),
    ],
)
def test_a_command_is_the_text_of_its_file_whichever_agent_keeps_it(place, file, text):
    steps = "- {id: a, command: speckit.git.commit, input: {args: 'all {{ inputs.spec }}'}}"
    path = workflow(place, steps)
    assert Played(read(path), SPEC).prompts["a"].endswith("/speckit.git.commit all tides")
    assert "No file was found" in reports(path, "warning")[0][1]
    save(place, file, text)
    assert Played(read(path), SPEC).prompts["a"] == "Commit all tides."
    assert reports(path, "warning") == []


def test_spec_kits_own_copies_and_commands_are_no_definitions(place):
    text = workflow(place, "- {id: a, type: shell, run: 'true'}").read_text()
    save(place, ".specify/workflows/runs/1f2e/workflow.yml", text)
    save(place, ".specify/extensions/git/workflow.yml", text)
    save(place, "skills/speckit-plan/SKILL.md", "## Phase 0: A\n## Phase 1: B\n")
    assert list(survey_of(place.folder).found) == ["flow"]


def test_what_is_not_applied_gets_one_warning_with_its_line(place):
    steps = """
        - id: a
          type: prompt
          prompt: "{{ inputs.gone }}"
          model: large
        - {id: b, type: prompt, prompt: B, model: small}
        - {id: c, type: if, condition: inputs.size > 9, then: [{id: d, type: prompt, prompt: D}]}
        """
    path = workflow(place, steps)
    assert [(line[:8], message[:25]) for line, message in reports(path, "warning")] == [
        ("model: l", "'model' is not applied: t"),
        ("prompt: ", "Nothing sets `inputs.gone"),
        ("- {id: c", "Spec Kit takes this for t"),
    ]
    assert Played(read(path), SPEC).path == "a b d"


def test_a_fan_out_frees_as_many_items_as_it_allows(place):
    steps = """
        - {id: list, type: shell, run: list, output_format: json}
        - id: each
          type: fan-out
          items: "{{ steps.list.output.data }}"
          max_concurrency: 3
          step: {id: one, type: prompt, prompt: "Do {{ item.name }}"}
        """
    process = read(workflow(place, steps))
    run = Played(process, SPEC, list=gives([{"name": "x"}, {"name": "y"}]))
    assert (run.path, run.prompts["one[2]"]) == ("list one[1] one[2]", "Do y")
    assert (process.steps[1].parallel, process.steps[0].timeout) == (3, 300)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("type: init", "cannot run a step of type 'init'"),
        ("type: my-plugin", "cannot run a step of type 'my-plugin'"),
        ("type: gate, on_reject: ignore", "expected 'abort', 'skip' or 'retry'"),
        ("type: shell, run: 'echo {{ steps.a.output.stderr }}'", "keeps no stderr"),
        ("type: prompt, prompt: \"{{ inputs.spec | map('x') }}\"", "no filter 'map'"),
        ("type: prompt, prompt: '{{ inputs.size + 1 }}'", "'+ 1' is not expected"),
        ("type: shell, run: '{{ inputs.spec }}'", "run as code by the shell"),
        ("type: while, steps: []", "condition: this key is required"),
        ("command: ../../secret", "no command's name"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_its_line(place, step, words):
    why = refusal(workflow(place, f"- {{id: a, type: shell, run: ls}}\n- {{id: b, {step}}}\n"))
    assert why.startswith("- {id: b") and words in why


def test_a_workflow_with_an_overlay_is_refused(place):
    path = workflow(place, "- {id: a, type: shell, run: ls}")
    save(place, ".specify/workflows/overlays/flow/gate.yml", "edits: []")
    assert "does not apply overlays" in refusal(path)
