import json

import pytest

from tests.fixtures.claude_code import Session
from tests.fixtures.hooks import begin, everyday, observed
from tests.fixtures.project import of_type
from waypost.adapters.inbound.hook.answers import SAVE_EVERY
from waypost.adapters.inbound.mcp import replies
from waypost.adapters.outbound.store.event_table import EventTable


def test_tools_and_failures_go_against_the_current_step_without_arguments(place, hook_app, ann):
    run_id = begin(hook_app, ann)
    ann.uses("Read")
    ann.uses("Bash", error="Exit code 1\nthe secret is out")
    ann.uses("Bash", error="Interrupted", is_interrupt=True)
    assert observed(place, run_id) == [("reproduce", "Read", False), ("reproduce", "Bash", True)]
    assert not any(
        b"secret" in row.state for row in hook_app.workspace.log.select_notifications(1, 100)
    )
    assert list(hook_app.workspace.records())[-1].channel == "hook"
    assert everyday(hook_app) == {}


def test_a_project_can_ask_for_the_start_of_arguments_and_errors(place, hook_app, ann):
    (place.folder / ".waypost/config.toml").write_text("hook_details = true")
    run_id = begin(hook_app, ann)
    ann.uses(error="Exit code 1" + "!" * 9_000)
    (seen,) = of_type(place.events(run_id), "ToolObserved")
    assert "cat secret.txt" in seen.detail and "Exit code 1" in seen.detail
    assert len(seen.detail) < 1_100


def test_an_output_cut_in_the_middle_of_an_emoji_is_still_recorded(place, hook_app, ann):
    (place.folder / ".waypost/config.toml").write_text("hook_details = true")
    run_id = begin(hook_app, ann)
    ann.uses(tool_response={"stdout": "Done \ud83d"})
    ann.uses(error="Broke \ud83d")
    assert observed(place, run_id) == [("reproduce", "Bash", False), ("reproduce", "Bash", True)]


def test_observed_lies_between_claimed_and_verified(place, hook_app, ann):
    worked, idle = begin(hook_app, ann), begin(hook_app)
    ann.uses("Edit")
    assert hook_app.playbooks.next_step(worked, 1).closed.evidence == "observed"
    ann.uses("Edit")
    assert hook_app.playbooks.next_step(worked, 2).closed.evidence == "verified"
    ann.takes_up(idle)
    ann.calls("get_priors", "{}", definition="fix")
    ann.uses("mcp__plugin_team_waypost__get_status")
    assert hook_app.playbooks.next_step(idle, 1).closed.evidence == "claimed"
    assert everyday(hook_app) == {}


def test_two_sessions_never_record_into_each_others_runs(place, hook_app, ann, bob):
    anns, bobs = begin(hook_app, ann), begin(hook_app, bob)
    ann.uses("Read")
    bob.uses("Grep")
    Session(place, "cy").uses("Write")
    assert observed(place, anns) == [("reproduce", "Read", False)]
    assert observed(place, bobs) == [("reproduce", "Grep", False)]
    assert everyday(hook_app) == {"Session cy": ["Write"]}


@pytest.mark.parametrize(
    "shape",
    [
        lambda result: result.structured_content,
        lambda result: json.dumps(result.structured_content, indent=2),
        lambda result: [{"type": "text", "text": result.content[0].text}],
        lambda result: [{"type": "text", "text": json.dumps(result.structured_content)}],
        lambda result: result.model_dump(by_alias=True),
    ],
)
def test_starting_a_run_joins_it_in_whatever_shape_the_reply_comes(place, hook_app, ann, shape):
    begin(hook_app)
    plan = hook_app.playbooks.select("fix")
    ann.calls("select_workflow", shape(replies.answer(plan)), workflow_id="fix")
    ann.takes_up(plan.run_id)
    assert [e.session for e in of_type(place.events(), "SessionJoined")] == ["ann"]
    assert of_type(place.events(plan.run_id), "SessionJoined")


def test_listing_runs_or_a_refused_call_joins_none(place, hook_app, ann):
    run_id = begin(hook_app)
    ann.calls("get_status", replies.answer(hook_app.runs.status()).structured_content)
    ann.calls("get_adherence", "{}", run_id=run_id)
    ann.uses("mcp__waypost__skip_step", tool_input={"run_id": run_id}, error="Step required")
    ann.uses("mcp__other__get_next_step", tool_response={"run_id": run_id})
    assert not of_type(place.events(), "SessionJoined")


def test_asking_for_one_run_resumes_it_unless_the_session_has_its_own(place, hook_app, ann, bob):
    anns, left = begin(hook_app, ann), begin(hook_app)
    for session in (ann, bob):
        session.calls("get_status", "{}", run_id=left[:8])
    ann.uses("Read")
    bob.uses("Grep")
    assert observed(place, anns) == [("reproduce", "Read", False)]
    assert observed(place, left) == [("reproduce", "Grep", False)]


@pytest.mark.parametrize("on_a_run", [True, False])
def test_a_call_reads_only_the_end_of_a_long_run(hook_app, ann, monkeypatch, on_a_run):
    begin(hook_app, ann if on_a_run else None)
    for _ in range(80):
        ann.uses()
    sizes, stream = [], EventTable.select_events

    def counted(*arguments, **bounds):
        rows = stream(*arguments, **bounds)
        sizes.append(len(rows))
        return rows

    monkeypatch.setattr(EventTable, "select_events", counted)
    ann.uses()
    assert 0 < sum(sizes) <= 21 + SAVE_EVERY + 1
