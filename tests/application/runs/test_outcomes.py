"""Who decides an outcome, and what runs cost."""

import json

import pytest

from tests.fixtures.playbooks import Lead, define, lead, pass_time
from tests.fixtures.project import of_type
from tests.fixtures.servers import in_process, replica, until
from waypost.application.audit.service import audit

JUDGED = """
inputs: {proof: {default: done}}
outcome:
  command: echo hidden-test; test -e "$PROOF"
  env: {PROOF: "{{ inputs.proof }}"}
steps:
  - {id: a, prompt: A}
"""
GATED = JUDGED + "  - {id: ship, ask: Ship it, on_failure: stop}\n"


def told(agent):
    run = agent.app.runs.replay(agent.id)
    return run.outcome, run.outcome_by


def stats(place, *arguments):
    return json.loads(in_process(place, "stats", "book", "--json", *arguments).stdout)[
        "definitions"
    ][0]


def test_the_command_decides_and_the_agent_cannot_override_it_but_a_person_can(place):
    agent = lead(place, JUDGED)
    assert (agent.close(), agent.reply.outcome) == ("finished", "failure")
    assert "own check has decided" in agent.app.runs.finish(agent.id, "success").message
    assert told(agent) == ("failure", "command")
    in_process(place, "finish", agent.id, "--outcome", "success")
    assert agent.app.runs.finish(agent.id, "failure").outcome == "success"
    assert told(agent) == ("success", "person")
    assert audit(agent.app.workspace).problems == []


@pytest.mark.parametrize(
    ("book", "claims", "outcome"),
    [
        (JUDGED, ["failure"], ("success", "command")),
        (JUDGED, ["abandoned"], ("abandoned", "agent")),
        (JUDGED, ["abandoned", "success"], ("success", "command")),
        (GATED, ["failure"], ("failure", "agent")),
    ],
)
def test_a_run_that_the_agent_ends_is_judged_if_it_could_be_a_success(place, book, claims, outcome):
    (place.folder / "done").touch()
    agent = lead(place, book)
    for claim in claims:
        agent.app.runs.finish(agent.id, claim)
    assert told(agent) == outcome


def test_the_command_cannot_make_a_success_of_a_rejection(place):
    (place.folder / "done").touch()
    agent = lead(place, GATED)
    agent.close(), agent.answer(False, "No")
    assert told(agent) == ("failure", "rules")


def test_without_permission_the_outcome_is_unknown_until_the_agent_gives_its_word(place):
    agent = lead(place, JUDGED, {"allow_verify": False})
    assert (agent.close(), agent.reply.outcome) == ("finished", None)
    assert stats(place)["unknown_outcomes"] == 1
    agent.app.runs.finish(agent.id, "success")
    assert stats(place)["outcome_sources"] == {"agent": 1}
    assert "the agent's word alone (1)" in in_process(place, "stats").stdout


def test_a_server_judges_a_run_that_a_person_ended_unless_the_files_have_changed(tied):
    tied.write({"done": ""})
    early, late = tied.begin(GATED), tied.begin()
    early.close(), late.close()
    in_process(tied.place, "approve", early.id, "--yes")
    tied.edit("later work")
    in_process(tied.place, "approve", late.id, "--yes")
    with replica(tied.folder, "--allow-verify"):
        until(lambda: not (early.run.outcome_check or late.run.outcome_check))
    assert (told(early), told(late)) == ((None, None), ("success", "command"))


@pytest.mark.anyio
async def test_the_agent_is_shown_neither_the_command_nor_its_output(place):
    place.define("book.yml", JUDGED)
    async with place.serve("--allow-verify") as agent:
        plan = await agent.call("select_workflow", workflow_id="book", begin=True)
        spent = {"input_tokens": 1_000_000, "output_tokens": 0, "model": "claude-sonnet-4-5"}
        seen = [plan, await agent.call("get_next_step", ticket=plan["ticket"], **spent)]
        seen.append(await agent.call("get_status", run_id=plan["run_id"]))
        for path in ("definitions/book", f"runs/{plan['run_id']}", "stats/book"):
            seen.append(await agent.client.read_resource(f"waypost://{path}"))
    assert "hidden-test" not in repr(seen)
    assert "hidden-test" in of_type(place.events(), "OutcomeCheckFinished")[0].output
    assert stats(place)["cost"] == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize(
    ("outcome", "complaint"),
    [
        ("A released feature", "'outcome' is ignored"),
        ("{command: 'test -e {{ run.id }}'}", "A command cannot hold"),
        ("{command: x, env: {A: '{{ steps.a.output }}'}}", "reads only inputs"),
    ],
)
def test_a_mistaken_outcome_gets_its_line(place, outcome, complaint):
    place.define("book.yml", f"steps: [{{id: a, prompt: A}}]\noutcome: {outcome}")
    [problem] = place.open().workspace.library.survey().problems
    assert (problem.line, complaint in problem.message) == (2, True)


def test_a_commit_names_the_run_whose_work_it_holds(tied):
    tied.commit({".gitignore": "*.log\nevents.db*\nparsed.cache\n"})
    agents = []
    for work in ("good 1", "good 2"):
        agents.append(agent := tied.begin())
        tied.edit(work), agent.walk(), agent.answer(), tied.commit()
    in_process(tied.place, "attest", agent.id)
    tied.commit({"other.txt": "Merged with other work"})
    idle = tied.begin()
    idle.walk(), idle.answer()
    for revision, agent in zip(("HEAD~2", "HEAD"), agents, strict=True):
        done = in_process(tied.place, "finish", "--commit", revision, "--outcome", "failure")
        assert (done.stdout, told(agent)) == (f"{agent.id}: failure\n", ("failure", "person"))
    refused = in_process(tied.place, "finish", "--commit", "HEAD~3", "--outcome", "failure")
    assert "No run finished on" in refused.stderr


def test_versions_are_compared_and_findings_are_about_the_current_one(place):
    app = place.open()
    define(place, "a", {"id": "flaky", "prompt": "Try", "on_failure": {"goto": "a"}})
    for outcome in ("success", "failure", "failure", "abandoned"):
        agent = Lead(app)
        agent.close(cost_usd=1, input_tokens=10), agent.fail(), agent.walk()
        app.runs.finish(agent.id, outcome)
    late = Lead(app)
    assert "loop" in {finding["topic"] for finding in stats(place)["findings"]}
    pass_time(app, 3_600)
    define(place, "a", "flaky")
    agent = Lead(app)
    agent.walk(), app.runs.finish(agent.id, "success"), late.close(), late.fail()
    both = stats(place, "--by-version")
    keys = ("runs", "success_rate", "rework_rate", "cost", "cost_per_success", "tokens")
    assert [tuple(version[key] for key in keys) for version in both["by_version"]] == [
        (5, 0.25, 0.5, 1, 4, 10),
        (1, 1, 0, None, None, None),
    ]
    assert (both["runs"], both["current_version"], both["steps"][1]["failed"]) == (6, 2, 5)
    assert "loop" not in {finding["topic"] for finding in both["findings"]}
    assert "no proof" in in_process(place, "stats", "book", "--by-version").stdout
    recent = app.statistics.stats("book", app.runs.replay(agent.id).started_at).definitions[0]
    assert [(version.version, version.runs) for version in recent.by_version] == [(2, 1)]
    assert stats(place, "--since", "1d")["by_version"] == both["by_version"]
