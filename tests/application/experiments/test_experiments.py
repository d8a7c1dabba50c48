"""From `experiment start` to an adopted edit."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import waypost
from tests.fixtures.manual import blocks
from tests.fixtures.playbooks import Lead, pass_time
from tests.fixtures.project import ROOT, WAYPOST
from tests.fixtures.servers import in_process
from tests.fixtures.tied import CHANGE

CURRENT = """\
description: Do it.
mode: advise
inputs: {size: {type: integer, default: 1}}
outcome: {command: test -e "done-$WAYPOST_RUN_ID"}
steps:
  - {id: old, prompt: Try.}
"""
VARIANT = """\
description: The new way.
inputs: {size: {type: integer, default: 2, description: How big}}
steps:
  - {id: new, prompt: Succeed.}  # A comment
"""


@pytest.fixture
def app(place, monkeypatch):
    monkeypatch.chdir(place.folder)
    place.define("book.yml", CURRENT), place.define("../../variant.yml", VARIANT)
    app = place.open(allow_verify=True)
    app.experiments.start("book", "variant.yml")
    return app


def cli(place, *arguments, code=0):
    done = in_process(place, *arguments)
    assert done.exit_code == code, done.output
    return done.output


def work(place, app, runs):
    """Only the variant's runs succeed."""
    for _ in range(runs):
        agent = Lead(app)
        if agent.at == "new":
            (place.folder / f"done-{agent.id}").touch()
        agent.close()


def counted(app, **options):
    return sum(arm.runs for arm in app.experiments.show("book", **options).arms)


def test_an_edit_that_wins_is_adopted_with_the_judge_that_it_was_tried_under(place, app):
    while app.experiments.verdict("book") == "undecided":
        work(place, app, 1)
    shown = json.loads(cli(place, "experiment", "show", "book", "--json"))
    assert [(arm["name"], arm["success_rate"]) for arm in shown["arms"]] == [
        ("current", 0),
        ("variant", 1),
    ]
    assert (shown["verdict"], shown["difference"], shown["interval"][0] > 0) == ("better", 1, True)
    assert "The variant is better" in cli(place, "experiment", "stop", "book", "--adopt")
    assert (place.definitions / "book.yml").read_text().startswith(VARIANT)
    agent = Lead(app)
    assert (agent.walk(), agent.reply.outcome) == (["new"], "failure")
    assert "adopted" in cli(place, "experiment", "list")
    assert "Stopped experiment 1" in cli(place, "log", "--definition", "book")
    cli(place, "audit", "--rebuild"), cli(place, "export", "tables"), cli(place, "backup", "b.db")
    cli(place, "restore", "b.db", "--store", "other.db")
    assert "is better" in cli(place, "experiment", "show", "book", "--store", "other.db")


def test_a_retry_gets_the_same_arm_on_any_server_and_is_not_told_which(place, app):
    other = place.open()
    for n in range(12):
        first = app.playbooks.select("book", begin=True, request_id=f"r{n}")
        again = other.playbooks.select("book", begin=True, request_id=f"r{n}")
        assert (again.step, again.name, again.description) == (first.step, "book", "Do it.")
        assert "variant" not in repr((first, app.runs.status(first.run_id)))
    assert sum(arm.started for arm in app.experiments.show("book").arms) == 12


def test_both_arms_are_pinned_and_an_edited_file_is_not_replaced(place, app):
    (place.folder / "variant.yml").unlink()
    for edit in ("# Only a comment\n", "  - {id: more, prompt: More.}\n"):
        path = place.define("book.yml", CURRENT + edit)
        assert "has been edited" in cli(place, "experiment", "stop", "book", "--adopt", code=1)
        assert path.read_text() == CURRENT + edit
    assert {tuple(Lead(app).walk()) for _ in range(25)} == {("old",), ("new",)}
    assert "has been edited" in cli(place, "experiment", "show", "book")
    cli(place, "experiment", "stop", "book")
    assert Lead(app).walk() == ["old", "more"]


def test_a_variant_that_would_change_in_its_new_place_is_not_adopted(place, app):
    app.experiments.stop("book")
    place.define("../../words.md", "Succeed.")
    place.define("../../variant.yml", VARIANT.replace("prompt: Succeed.", "prompt_file: words.md"))
    assert app.experiments.start("book", "variant.yml").number == 2
    with pytest.raises(waypost.Refused, match="move it by hand"):
        app.experiments.stop("book", adopt=True)
    assert (place.definitions / "book.yml").read_text() == CURRENT


def test_nothing_counts_past_the_first_unknown_outcome_until_that_settles(place, app):
    work(place, app, 2)
    slow = Lead(app)
    work(place, app, 3)
    assert (counted(app), app.experiments.show("book").waiting_on) == (2, slow.id)
    assert slow.id in cli(place, "experiment", "show", "book")
    assert "no outcome yet" not in cli(place, "experiment", "show", "book", "--settle", "0s")
    pass_time(app, 7 * 86_400)
    assert counted(app) == 6


def test_abandoned_is_a_failure_a_retry_counts_as_its_first_outcome_and_a_correction_counts(
    place, app
):
    def successes():
        return sum(
            round(arm.runs * (arm.success_rate or 0)) for arm in app.experiments.show("book").arms
        )

    app.runs.finish(Lead(app).id, "abandoned")
    agent = Lead(app)
    [step] = agent.walk()
    app.approvals.retry(agent.id, step)
    (place.folder / f"done-{agent.id}").touch()
    claim = app.playbooks.claim(agent.id)
    app.playbooks.next_step(ticket=claim.ticket)
    assert app.playbooks.claim(agent.id).outcome == "success"
    last = Lead(app)
    last.walk()
    assert (counted(app), successes()) == (3, 0)
    cli(place, "finish", last.id, "--outcome", "success")
    assert (counted(app), successes()) == (3, 1)


@pytest.mark.parametrize(
    ("variant", "complaint"),
    [
        ("steps: [{id: a, prompt: A}]", "differ in: size"),
        ("inputs: {size: {type: integer}}\nsteps: [{id: a, prompt: A}]", "differ in: size"),
        ("steps: [{id: a, prompt: A, needs: [b]}, {id: a, run: x}]", "variant.yml:1"),
        ("steps: [{action: WAIT}]", "is a routine"),
    ],
)
def test_a_variant_that_does_not_fit_starts_nothing(place, app, variant, complaint):
    assert "already" in cli(
        place, "experiment", "start", "book", "--variant", "variant.yml", code=1
    )
    app.experiments.stop("book")
    place.define("../../variant.yml", variant)
    assert complaint in cli(
        place, "experiment", "start", "book", "--variant", "variant.yml", code=1
    )
    assert [reading.number for reading in app.experiments.listing()] == [1]


@pytest.mark.parametrize(
    ("was", "now", "flag"),
    [
        ("Fix it.", "Fix it well.", "weakens no gate or check"),
        ("id: test", "id: renamed", "weakens no gate or check"),
        (", approval: required", "", "The gate of 'review' is gone"),
        ("approval: required", "approval: {when: steps.fix.output}", "under a new condition"),
        (", keep: true", "", "is no longer kept"),
        ("grep -q good", "true", "tests something else"),
        ("on_failure: {goto: fix}", "on_failure: continue", "without stopping anything"),
        ("prompt: Test it.", "prompt: Test it.\n    required: false", "may be skipped"),
        ("steps:", "mode: observe\nsteps:", "The mode is observe"),
    ],
)
def test_start_shows_the_difference_and_flags_what_is_weakened(place, was, now, flag):
    place.define("book.yml", CHANGE)
    variant = place.define("../../variant.yml", CHANGE.replace(was, now))
    told = cli(place, "experiment", "start", "book", "--variant", variant, "--dry-run")
    assert flag in told and "+++ variant.yml" in told and "agent's own word" in told
    assert "had no experiment" in cli(place, "experiment", "show", "book", code=1)


def test_a_variants_run_passes_check_commit_only_once_the_variant_is_merged(tied):
    tied.commit({".gitignore": "*.log\nevents.db*\nparsed.cache\n"})
    tied.git("switch", "-qc", "work")
    variant = tied.place.define("../../variant.yml", CHANGE.replace("Fix it.", "Mend it."))
    tied.place.open().experiments.start("book", str(variant))
    with_variant = tied.commit()
    while (agent := tied.begin()).reply.step.prompt != "Mend it.":
        pass
    agent.walk(), agent.answer(), cli(tied.place, "attest", agent.id), tied.commit()
    assert "which the base lacks" in cli(tied.place, "check-commit", "--playbook", "book", code=1)
    cli(tied.place, "check-commit", "--playbook", "book", "--base", with_variant)


def test_the_manual_and_the_starter_lead_from_a_failure_to_an_adopted_edit(place, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(WAYPOST).parent}{os.pathsep}{os.environ['PATH']}")
    current, variant = blocks("docs/experiments.md", "yaml")
    place.define("fix.yml", current.replace("pytest -q", "'false'"))
    place.define("judged.yml", blocks("docs/outcomes.md", "yaml")[0])
    shutil.copy(ROOT / "adapters/starters/definitions/improve-a-playbook.yml", place.definitions)
    app = place.open(allow_verify=True)
    assert app.workspace.library.survey().problems == []
    Lead(app, "fix").close(note="I never saw the bug happen.")

    agent = Lead(app, "improve-a-playbook", inputs={"playbook": "fix"})
    assert "I never saw the bug happen." in agent.reply.step.prompt
    assert (agent.close(), "There is no file" in agent.reply.step.feedback) == ("write", True)
    place.define("../variants/fix.yml", variant)
    agent.close()
    assert "+  - {id: reproduce" in app.approvals.pending(agent.id).prompt
    assert (agent.answer(), agent.reply.outcome) == ("finished", "success")
    app.experiments.stop("fix")

    for commands in blocks("docs/experiments.md", "sh"):
        subprocess.run(["sh", "-ec", commands], cwd=place.folder, check=True)
    assert Lead(app, "fix").at == "reproduce"
