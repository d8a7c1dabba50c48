"""Other tools' real files and the manual's examples. No shell step of the corpus is ever run."""

import re

import pytest

from tests.fixtures.manual import blocks, files_of
from tests.fixtures.playbooks import Lead
from tests.fixtures.project import ROOT, shared
from tests.fixtures.translations import Played, gives, read, save, survey_of

STEPS = {
    "agent-sop": {"pdd": 8, "codebase-summary": 6, "code-assist": 5},
    "superpowers": {"brainstorming": 9, "systematic-debugging": 4, "executing-plans": 3},
    "spec-kit": {"tasks-template": 34},
}
FILES = {"agent-sop": 3, "superpowers": 3, "spec-kit": 2, "archon": 8, "workrail": 11}


@pytest.mark.parametrize("tool", FILES)
def test_every_file_of_the_corpus_loads_and_converts(tool):
    survey = survey_of(shared(f"corpus/workflows/{tool}"))
    assert [each for each in survey.problems if each.severity == "error"] == []
    assert len(survey.found) == FILES[tool]
    steps = {name: len(read(found.path).steps) for name, found in survey.found.items()}
    assert STEPS.get(tool, {}).items() <= steps.items()


def corpus(tool, name):
    return survey_of(shared(f"corpus/workflows/{tool}")).found[name].definition


def test_the_corpus_keeps_its_branches_and_gates():
    run = Played(corpus("spec-kit", "speckit"), {"spec": "Tides"}, review_plan={"answer": "reject"})
    assert run.path == "specify review-spec plan review-plan review-plan-rejected"
    assert "```text\nTides\n```" in run.prompts["plan"]

    review = corpus("archon", "archon-smart-pr-review")
    wanted = dict.fromkeys(review.nodes["classify"].step.returns["required"], "false")
    wanted |= {"complexity": "small", "run_docs_impact": "true"}
    path = "scope sync classify docs-impact synthesize implement-fixes check-ntfy"
    assert Played(review, classify=gives(wanted), check_ntfy=gives("false")).path == path

    document = corpus("workrail", "document-creation-workflow")
    run = Played(document, phase_0_triage=gives(docComplexity="complex"))
    assert run.asked == ["phase-0-triage", "phase-6-finalize"] and "simple" not in run.path


def test_convert_gives_a_playbook_of_prompt_files_their_text():
    found = survey_of(shared("corpus/playbooks")).found
    assert len([read(each.path) for each in found.values()]) == 9


def test_the_manuals_sop_is_guarded_and_converted_as_it_says(place):
    page = "docs/formats/index.md"
    for name, text in (files_of("docs/formats/markdown.md") | files_of(page)).items():
        save(place, name, text)
    place.cli("init")
    assert [place.cli("convert", "release").stdout] == blocks(page, "yaml")[1:]
    lead = Lead(place.open(), "release", inputs={"version": "2"})
    assert (lead.close(), lead.close()) == ("publish", "waiting")


@pytest.mark.parametrize("name", ["markdown", "spec-kit", "archon", "workrail"])
def test_a_formats_example_is_found_by_init_and_drawn_under_the_name_given(place, name):
    page = f"docs/formats/{name}.md"
    for path, text in files_of(page).items():
        save(place, path, text)
    place.cli("init")
    (playbook,) = re.findall(r"`waypost graph (\w+)`", (ROOT / page).read_text("utf-8"))
    assert "-->" in place.cli("graph", playbook).stdout


def test_convert_warns_beside_its_output_and_refuses_other_kinds(place):
    save(place, "a.yaml", "name: a\nmodel: x\nnodes: [{id: a, prompt: Hé}]")
    done = place.cli("convert", "a.yaml")
    assert "prompt: Hé" in done.stdout and "a.yaml:2: 'model' is not applied" in done.stderr
    assert place.json("convert", "a.yaml")["playbook"] == done.stdout
    save(place, "b.yml", "flows: {a: {steps: [{step: a, type: say, message: Hello}]}}")
    assert "is a dialogue" in place.cli("convert", "b.yml", code=1).stderr


def test_an_experiment_never_overwrites_another_tools_file(place):
    original = place.define("a.yaml", text := "name: a\nnodes: [{id: a, prompt: Old}]")
    save(place, "variant.yml", "steps: [{id: a, prompt: New}]")
    place.cli("experiment", "start", "a", "--variant", "variant.yml")
    refusal = place.cli("experiment", "stop", "a", "--adopt", code=1).stderr
    assert "another tool's format" in refusal and original.read_text() == text
