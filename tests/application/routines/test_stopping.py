"""Runs that are cut short: by a crash at any write, by their caller, or by an absent program."""

from itertools import count
from threading import Event

import msgspec
import pytest
from filelock import FileLock

from tests.fixtures.project import of_type
from tests.fixtures.routines import step, wait_for
from waypost import InvalidInput, Refused, StoreError
from waypost.adapters.outbound.bridge import request
from waypost.application.routines import drive
from waypost.domain.core.run import Finish
from waypost.domain.registry import aggregate_for, rules_for
from waypost.domain.routine.protocol import Reply

pytestmark = pytest.mark.usefixtures("patient_bridge")

FETCH = "INTERACT_OBJECT Barrel Search"
TALK = "INTERACT_NPC Cook Talk-to"
FOREVER = step("WAIT", await_condition="dialogue", timeout_ms=3_600_000)


def crash(bench, at, written=False, **settings):
    """Run `chore` in an app whose store dies at its nth write. Gives the run's id, if it died."""
    app = bench.open(**settings)
    log, writes = app.workspace.log, count(1)
    append = log.insert_events

    def dying(rows):
        number = next(writes)
        positions = append(rows) if number < at or (written and number == at) else None
        if number >= at:
            raise StoreError("Crash", "The process died here.")
        return positions

    log.insert_events = dying
    try:
        app.routines.execute_routine("chore", max_loops=2)
    except StoreError:
        return app.runs.listing("chore").runs[0].run_id
    return None


def test_a_crash_on_either_side_of_any_write_repeats_and_loses_no_command(bench, monkeypatch):
    monkeypatch.setattr(drive, "DOUBT_MS", 0)
    inner = {
        "enabled": True,
        "start_step": 2,
        "end_step": 2,
        "exit_conditions": "inventory_count:>=2",
    }
    steps = [step(TALK, await_condition="dialogue"), FETCH, step("SAY a", repeat=2)]
    bench.define(*steps, loop={"inner": inner, "outer": {"enabled": True, "start_step": 3}})
    heard, choices = bench.game.heard, set()
    for moment in count(3):
        bench.routines.send_command("GOTO 10 10 0")
        bench.game.kitchen.items.clear()
        heard.clear()
        run_id = crash(bench, moment // 2, written=moment % 2)
        if run_id is None:
            break
        report = bench.routines.execute_routine(run_id=run_id)
        if report.in_doubt:
            arrived = len(heard) == bench.app.workspace.runs.current(run_id).run.sent
            choices.add(choice := "skip" if arrived else "resend")
            report = bench.routines.execute_routine(run_id=run_id, in_doubt=choice)
        assert (report.success, report.loops_completed) == (True, 2), moment
        assert heard == [TALK, FETCH, FETCH] + ["SAY a"] * 4, moment
    assert (moment > 30, choices) == (True, {"skip", "resend"})


def test_a_condition_that_has_come_true_settles_a_doubt(bench):
    bench.define(step(TALK, await_condition="dialogue"))
    report = bench.routines.execute_routine(run_id=crash(bench, at=3), in_doubt="resend")
    assert (report.success, bench.game.heard) == (True, [TALK])


def test_a_condition_that_held_all_along_settles_nothing(bench):
    bench.define(step("SAY a", await_condition="idle", on_failure="retry:3"))
    run_id = crash(bench, at=2, written=True)
    report = bench.routines.execute_routine(run_id=run_id)
    assert (report.status, report.in_doubt.command, bench.game.heard) == ("waiting", "SAY a", [])
    [status] = bench.app.runs.status(run_id).runs
    assert (status.status, status.next_call.arguments["run_id"]) == ("waiting", run_id)
    assert "'resend'" in status.next_call.when


def test_a_doubt_is_resent_unasked_only_where_the_step_allows_a_retry(bench):
    bench.define(step(TALK, await_condition="dialogue", timeout_ms=1_000, on_failure="retry:1"))
    report = bench.routines.execute_routine(run_id=crash(bench, at=2, written=True))
    assert (report.success, bench.game.heard) == (True, [TALK])
    assert of_type(bench.place.events(), "ActionClosed")[0].retries == 1


def test_with_request_ids_the_missed_reply_settles_a_doubt(bench):
    bench.define("SAY a")
    run_id = crash(bench, at=3, bridge_request_ids=True)
    assert bench.routines.execute_routine(run_id=run_id).success
    assert len(bench.game.heard) == 1


def test_a_run_keeps_its_routine_when_the_file_is_gone(bench):
    bench.define("SAY a", "SAY b")
    run_id = crash(bench, at=3, written=True)
    (bench.place.definitions / "chore.json").unlink()
    with pytest.raises(InvalidInput, match="start_step or run_id"):
        bench.routines.execute_routine("chore", start_step=2, run_id=run_id)
    assert bench.routines.execute_routine("chore", run_id=run_id[:8]).success
    assert bench.game.heard == ["SAY a", "SAY b"]


def test_a_long_run_is_left_going_for_one_process_only(bench):
    report = bench.run("SAY a", FOREVER, "SAY b", timeout_ms=0, request_id="r1")
    assert (report.status, report.success) == ("running", None)
    other = bench.open()
    wait_for(lambda: other.runs.status().runs[0].current_step == "2")
    assert other.runs.status().runs[0].details["status"] == "running"
    with pytest.raises(Refused, match="Another process"):
        other.routines.execute_routine(run_id=report.run_id)
    with pytest.raises(Refused, match="is running as"):
        bench.routines.execute_routine("chore")
    assert other.routines.execute_routine("chore", request_id="r1").run_id == report.run_id
    other.routines.send_command(TALK)
    assert bench.routines.execute_routine(run_id=report.run_id).success
    assert bench.game.heard == ["SAY a", TALK, "SAY b"]


def test_the_log_shuts_out_a_driver_whose_lock_another_machine_cannot_see(bench):
    run_id = bench.run(FOREVER, "SAY b", timeout_ms=0).run_id
    far = bench.open()
    far.routines._runner._leases._folder = bench.place.folder / "elsewhere"
    far.routines.execute_routine(run_id=run_id, timeout_ms=0)
    far.routines.send_command(TALK)
    assert far.routines.execute_routine(run_id=run_id).success
    wait_for(lambda: not bench.routines._runner.is_driven(run_id))
    assert bench.game.heard == [TALK, "SAY b"]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_finishing_a_run_ends_its_wait(bench, elsewhere):
    run_id = bench.run(FOREVER, "SAY b", timeout_ms=0).run_id
    (bench.place.open() if elsewhere else bench.app).runs.finish(run_id, "abandoned")
    wait_for(lambda: not bench.routines._runner.is_driven(run_id))
    assert (bench.routines.execute_routine(run_id=run_id).success, bench.game.heard) == (False, [])


def test_cancelling_pauses_a_run_with_its_loop_count(bench):
    cancelled = Event()
    report = bench.run(
        "SAY a",
        step("WAIT", await_condition="inventory_count:<2", timeout_ms=3_600_000),
        FETCH,
        loop={"enabled": True},
        max_loops=3,
        cancelled=cancelled,
        on_progress=lambda _: bench.game.heard.count("SAY a") == 3 and cancelled.set(),
    )
    assert (report.status, report.stop_reason, report.loops_completed) == (
        "waiting",
        "cancelled",
        2,
    )
    bench.routines.send_command("DROP_ITEM Raw shrimps")
    assert bench.open().routines.execute_routine(run_id=report.run_id).loops_completed == 3
    assert bench.game.heard.count("SAY a") == 3


def test_closing_the_app_pauses_its_runs(bench):
    bench.define(FOREVER)
    with bench.open() as app:
        app.routines.execute_routine("chore", timeout_ms=0)
    assert bench.app.runs.listing().runs[0].waiting_for == "cancelled"


def test_a_run_waits_for_an_absent_program_or_state_and_does_not_go_on_blind(bench, monkeypatch):
    bench.game.stop()
    bench.game.box.state.unlink()
    report = bench.run(step("SAY a", skip_if="dialogue"), "SAY b")
    assert (report.success, "cannot be tested" in report.stop_reason) == (False, True)

    bench.game.box.state.write_text("{}")
    monkeypatch.setattr(request, "PICKUP_SECONDS", 0.01)
    report = bench.routines.execute_routine(run_id=report.run_id)
    assert (report.in_doubt, "undelivered" in report.errors[0]) == (None, True)

    monkeypatch.setattr(request, "PICKUP_SECONDS", 30)
    bench.game.start()
    assert bench.routines.execute_routine(run_id=report.run_id).success
    assert bench.game.heard == ["SAY a", "SAY b"]


def test_one_undelivered_command_is_passed_over_and_a_second_in_a_row_pauses(bench, monkeypatch):
    bridge = bench.app.project.bridge
    exchange = bridge.exchange

    def losing(line, *rest):
        return Reply("LOST", "undelivered") if "LOST" in line else exchange(line, *rest)

    monkeypatch.setattr(bridge, "exchange", losing)
    hiccup = bench.run("SAY a", "LOST", "SAY b", "LOST", "SAY c")
    assert (hiccup.success, len(hiccup.errors), "see errors" in hiccup.message) == (True, 2, True)
    gone = bench.run("SAY d", "LOST", "LOST", "SAY e")
    assert (gone.status, gone.current_step) == ("waiting", "3")
    assert bench.game.heard == ["SAY a", "SAY b", "SAY c", "SAY d"]


def test_cancelling_a_command_that_waits_its_turn_fails_no_step(bench):
    with FileLock(bench.game.box.beside("lock")):
        run_id = bench.run(step("SAY a", on_failure="abort"), timeout_ms=0).run_id
        wait_for(lambda: bench.app.workspace.runs.current(run_id).run.sent)
        bench.routines._runner.stop(run_id)
    assert bench.app.runs.listing().runs[0].waiting_for == "cancelled"
    assert bench.routines.execute_routine(run_id=run_id).success
    assert bench.game.heard == ["SAY a"]


def test_only_a_loop_that_would_spin_is_made_to_rest(bench, monkeypatch):
    monkeypatch.setattr(drive, "IDLE_PASS_MS", 3_600_000)
    timed = bench.run("WAIT 1", loop={"enabled": True}, max_loops=5, timeout_ms=60_000)
    assert timed.loops_completed == 5
    back = {"inner": {"enabled": True, "exit_conditions": "idle", "on_exit": "goto_step:1"}}
    spinning = bench.run(step("WAIT", await_condition="idle"), loop=back, timeout_ms=100)
    assert (spinning.status, spinning.completed_steps <= 1) == ("running", True)


def test_the_stored_commands_decide_the_stored_events_again(bench):
    steps = [step("TRY 2", on_failure="retry:1"), step(FETCH, await_condition="idle"), "FAIL"]
    report = bench.run(*steps, loop={"enabled": True, "stop_conditions": "inventory_count:2"})
    aggregate, records = bench.app.workspace.runs.history(report.run_id)
    rules = rules_for("routine", 1)
    kinds = {
        kind.__struct_config__.tag: kind for kind in (Finish, *aggregate_for("routine").commands)
    }
    run, events = (
        rules.state(definition=aggregate.state.definition, mode=aggregate.state.mode),
        [],
    )
    for call in (record.call for record in records if record.call):
        command = msgspec.json.decode(call, type=kinds[msgspec.json.decode(call)["command"]])
        for event in rules.decide(run, command):
            run = rules.evolve(run, event)
            events.append(event)
    assert events == [record.event for record in records[1:]]


def test_a_bridge_folder_that_does_not_exist_is_refused_before_a_run_is_recorded(bench, place):
    bench.define(step("SAY a", on_failure="abort"))
    refusal = place.cli("run", "chore", "--bridge", "mistyped", code=1)
    assert "mistyped does not exist" in refusal.stderr
    assert place.json("runs")["runs"] == []


def test_resuming_with_a_mistyped_bridge_folder_leaves_the_run_as_it_was(bench, place):
    bench.define(step("SAY a", on_failure="abort", delay_before_ms=500))
    cancelled = Event()
    cancelled.set()
    paused = bench.routines.execute_routine("chore", cancelled=cancelled)
    before = place.events()
    place.cli("run", "--resume", paused.run_id, "--bridge", "mistyped", code=1)
    assert place.events() == before
    assert bench.routines.execute_routine(run_id=paused.run_id).success
