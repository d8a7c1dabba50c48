"""Commands that the program answers at once and then works on for a long time."""

from threading import Event

import pytest

from tests.fixtures.routines import step, wait_for
from waypost import Refused
from waypost.adapters.outbound.simulation import program
from waypost.application.audit.service import audit
from waypost.application.routines import watching
from waypost.domain import registry

HUNT = "KILL_LOOP Rat none 9"


@pytest.fixture(autouse=True)
def looping(bench, monkeypatch, patient_bridge):
    monkeypatch.setattr(program, "STATE_SECONDS", 0.01)

    def begin(_):
        bench.game.published["active_loop"] = {"kills": 0}
        return {}

    bench.game.published["active_loop"] = None
    bench.game.kitchen.commands["KILL_LOOP"] = begin
    yield
    assert audit(bench.app.workspace).problems == []


@pytest.mark.parametrize("first_reply", ["SAY", "FAIL"])
def test_the_next_command_waits_for_a_loop_that_is_slow_to_appear(bench, first_reply):
    game = bench.game
    game.kitchen.commands["KILL_LOOP_CONFIG"] = game.kitchen.commands[first_reply]
    run_id = bench.run("kill_loop_config rats.json", "SAY after", timeout_ms=0).run_id
    wait_for(lambda: bench.app.workspace.runs.current(run_id).run.due == "await")
    for loop in (None, {"kills": 1}):
        game.published["active_loop"] = loop
        assert bench.routines.execute_routine(run_id=run_id, timeout_ms=500).status == "running"
    assert game.heard == ["kill_loop_config rats.json"]
    game.published["active_loop"] = None
    report = bench.routines.execute_routine(run_id=run_id)
    assert (report.success, report.errors, game.heard[1:]) == (True, [], ["SAY after"])


def test_a_loop_that_outlasts_its_step_fails_it_and_no_routine_starts_over_it(bench):
    report = bench.run(step(HUNT, timeout_ms=600, on_failure="abort"), "SAY after")
    assert report.errors == ["Step 1: The program's loop was still running after 600 ms"]
    with pytest.raises(Refused, match="active_loop"):
        bench.run("SAY another")
    assert bench.game.heard == [HUNT]


@pytest.mark.parametrize(("reply", "passed"), [("SAY", 1), ("FAIL", 0)])
def test_the_reply_decides_where_no_loop_ever_shows(bench, monkeypatch, reply, passed):
    monkeypatch.setattr(watching, "LOOP_START_MS", 20)
    bench.game.kitchen.commands["KILL_LOOP"] = bench.game.kitchen.commands[reply]
    assert bench.run(step(HUNT, timeout_ms=3_600_000)).completed_steps == passed


def test_a_run_that_is_cancelled_or_blind_in_a_loop_pauses_and_sends_it_once(bench, monkeypatch):
    monkeypatch.setattr(watching, "LOOP_START_MS", 20)
    run_id, cancelled = bench.run(HUNT, "SAY after", timeout_ms=0).run_id, Event()
    wait_for(lambda: bench.app.workspace.runs.current(run_id).run.due == "await")
    cancelled.set()
    assert bench.routines.execute_routine(run_id=run_id, cancelled=cancelled).status == "waiting"
    bench.game.stop()
    bench.game.box.state.unlink()
    assert "cannot be seen" in bench.routines.execute_routine(run_id=run_id).stop_reason
    bench.game.published["active_loop"] = None
    bench.game.start()
    wait_for(bench.game.box.state.exists)
    assert bench.routines.execute_routine(run_id=run_id).success
    assert bench.game.heard == [HUNT, "SAY after"]


def test_a_saved_loop_gets_an_hour(bench):
    assert "only begun" in bench.routines.send_command(HUNT).message
    bench.routines.save_routine("hunt")
    assert bench.app.workspace.library.get("hunt").steps[0].timeout_ms == 3_600_000


def test_a_run_under_the_first_rules_goes_on_at_the_reply_and_still_audits(bench, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(registry.aggregate_for("routine").versions, 2)
        assert bench.run(HUNT, "SAY after").success
    assert bench.game.published["active_loop"]
