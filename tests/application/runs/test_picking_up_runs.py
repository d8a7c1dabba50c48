from datetime import UTC, datetime, timedelta

import pytest

import waypost
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.stores import sql
from waypost.adapters.bootstrap import App
from waypost.application.caller import Caller
from waypost.application.eventstore import paging


@pytest.fixture(autouse=True)
def book(place):
    return define(place, "a", "b", "c")


def step(app, position, **arguments):
    return app.playbooks.next_step(workflow_id="book", current_step=position, **arguments)


def test_two_windows_never_mix_their_runs(place):
    left, right = place.open(), place.open()
    first, second = step(left, 0).run_id, step(right, 0).run_id
    assert first != second
    assert (step(left, 1).run_id, step(right, 1).run_id) == (first, second)


def test_after_a_restart_the_only_open_run_is_meant(place):
    run_id = step(place.open(), 0).run_id
    assert step(place.open(), 1).run_id == run_id


def test_with_several_open_runs_the_candidates_are_listed(place):
    ids = {Walk(place.open(), task=task).id for task in ("one", "two")}
    with pytest.raises(waypost.InvalidInput) as refusal:
        step(place.open(), 1)
    assert {run.run_id for run in refusal.value.details["candidates"]} == ids
    assert {run.run_id for run in Walk(place.open()).plan.open_runs} == ids


def test_position_zero_after_the_end_starts_a_new_run(place):
    app = place.open()
    first = [step(app, n) for n in range(4)][-1]
    assert step(app, 3).run_id == first.run_id
    assert step(app, 0).run_id != first.run_id


def test_status_alone_is_enough_to_go_on(place):
    walk = Walk(place.open(actor="ana"), task="Mend the gate")
    walk.to(0)
    walk.to(1, note="The hinge is rusty")
    colleague = place.open(actor="ben")
    [run] = colleague.runs.status().runs
    assert (run.task, run.current_step, run.prompt) == ("Mend the gate", "b", "Do b.")
    assert [(note.step, note.note, note.actor) for note in run.notes] == [
        ("a", "The hinge is rusty", "ana")
    ]
    assert colleague.playbooks.next_step(**run.next_call.arguments).step.id == "c"


def test_a_run_keeps_the_definition_that_it_started_with(place, book):
    app = place.open()
    old = Walk(app)
    define(place, "x", "y")
    assert Walk(app).to(0).step.id == "x"
    book.unlink()
    assert place.open().playbooks.next_step(old.id[:6], 0).step.prompt == "Do a."


def test_a_run_idle_for_a_day_is_stalled_and_can_be_abandoned(place):
    app = place.open()
    app.workspace.runs._writer._clock = lambda: datetime.now(UTC) - timedelta(days=20)
    old, new = Walk(app), Walk(place.open())
    assert [run["status"] for run in place.json("runs")["runs"]] == ["running", "stalled"]
    assert place.json("finish", "--idle", "14d")["runs"] == [
        {"run_id": old.id, "outcome": "abandoned"}
    ]
    assert new.state.status == "running"


def test_finish_does_not_abandon_a_success_by_default(place):
    walk = Walk(place.open())
    walk.app.runs.finish(walk.id, "success")
    assert "--outcome" in place.cli("finish", walk.id, code=2).stderr
    assert walk.state.outcome == "success"


def test_following_a_long_run_reads_it_in_pages_and_then_only_what_is_new(place, monkeypatch):
    monkeypatch.setattr(paging, "PAGE", 4)
    walk = Walk(place.open())
    walk.through(*[0, 1] * 5)
    follower, pages = place.open(), []
    stream = follower.workspace.log.select_events
    monkeypatch.setattr(
        follower.workspace.log,
        "select_events",
        lambda *run, **where: pages.append(stream(*run, **where)) or pages[-1],
    )

    assert follower.runs.status(walk.id).runs[0].version == walk.state.version
    assert max(map(len, pages)) == 4
    pages.clear()
    walk.to(2, note="New")
    assert follower.runs.status(walk.id).runs[0].notes[0].note == "New"
    assert len({event.originator_version for page in pages for event in page}) == 3


def test_a_token_is_told_of_a_few_of_the_others_runs_and_to_leave_them(place):
    app = place.open(actor="ada")
    latest = [app.playbooks.select("book").run_id for _ in range(12)][-1]
    bo = App(app.project, Caller("bo", "mcp", own_runs_only=True))
    status = bo.runs.status()
    assert (status.runs, len(status.other_runs), status.other_runs[0].run_id) == ([], 10, latest)
    assert status.message.startswith("No run of yours is open.")
    assert "other callers: 12" in status.message
    own = bo.playbooks.select("book").run_id
    assert [run.run_id for run in bo.runs.status().runs] == [own]


def test_an_idle_run_that_cannot_be_ended_does_not_keep_the_others_open(place):
    define(place, "a", name="plain")
    define(place, "a", name="lost")
    define(place, "a", name="gated", gate_stages=True)
    app = place.open()
    plain, lost, gated = (Walk(app, name) for name in ("plain", "lost", "gated"))
    pin = f"pin-{app.workspace.runs.definition_of(lost.id).digest}"
    sql(place.store, "DELETE FROM stored_events WHERE originator_id = ?", pin)
    refusal = place.json("finish", "--idle", "0s", "--outcome", "success", code=1)
    assert [run["run_id"] for run in refusal["runs"]] == [plain.id]
    assert lost.id in refusal["message"] and gated.id in refusal["message"]
    assert plain.state.outcome == "success"
