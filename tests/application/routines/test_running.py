import pytest

from tests.fixtures.project import of_type
from tests.fixtures.routines import step
from waypost import Departure, NotFound, Refused

pytestmark = pytest.mark.usefixtures("patient_bridge")

FETCH = "INTERACT_OBJECT Barrel Search"
TALK = "INTERACT_NPC Cook Talk-to"


def inner(first, last, *conditions, **keys):
    written = {"start_step": first, "end_step": last, "exit_conditions": conditions, **keys}
    return {"inner": {"enabled": True, **written}}


def test_a_failure_is_passed_over_unless_the_step_or_the_routine_says_otherwise(bench):
    lenient = bench.run("FAIL", "SAY a")
    assert (lenient.success, lenient.errors) == (True, ["Step 1: FAIL failed: Told to fail."])
    strict = bench.run("FAIL", "SAY b", config={"strict_steps": True})
    assert (strict.success, strict.completed_steps, strict.aborted_at_step) == (False, 1, None)
    aborted = bench.run(step("FAIL", on_failure="abort"), "SAY c")
    assert (aborted.success, aborted.aborted_at_step) == (False, "1")
    assert bench.game.heard == ["FAIL", "SAY a", "FAIL", "SAY b", "FAIL"]


def test_retries_are_counted_and_end_the_run_when_used_up(bench):
    report = bench.run(step("TRY 3", on_failure="retry:2"), step("FAIL", on_failure={"retry": 1}))
    assert (bench.game.heard, report.aborted_at_step) == (["TRY 3"] * 3 + ["FAIL"] * 2, "2")
    first, second = bench.app.statistics.stats("chore").definitions[0].steps
    assert (first.success_rate, first.retries, second.success_rate) == (1, 2, 0)
    assert first.suggested_timeout_ms >= first.p95_wait_ms > 0
    assert second.suggested_timeout_ms is None


def test_a_condition_alone_decides_and_its_timeout_sends_nothing_again(bench):
    report = bench.run(
        step("FAIL", await_condition="idle"),
        step("GOTO 20 10 0", await_condition="location:20,10"),
        step("SAY a", await_condition="dialogue", timeout_ms=1_000),
    )
    assert report.errors == ["Step 3: dialogue did not hold within 1000 ms"]
    assert bench.game.heard == ["FAIL", "GOTO 20 10 0", "SAY a"]
    assert {e.evidence for e in of_type(bench.place.events(), "ActionClosed")} == {"verified"}


def test_waits_and_delays_send_nothing_and_take_at_least_their_time(bench):
    report = bench.run(
        step("WAIT 20"),
        step("SAY a", delay_before_ms=20, delay_after_ms=20),
        step("WAIT", await_condition="idle"),
        step("WAIT", await_condition="dialogue", timeout_ms=20),
    )
    assert (bench.game.heard, report.completed_steps, len(report.errors)) == (["SAY a"], 3, 1)
    records = bench.app.workspace.runs.history(report.run_id)[1]
    assert (records[-1].at - records[0].at).total_seconds() >= 0.08


def test_repeat_runs_its_count_and_the_last_result_stands(bench):
    assert bench.run(step("TRY 3", repeat=3)).errors == []
    bench.run(step(FETCH, repeat=9, await_condition="has_item:Raw shrimps"))
    assert bench.game.heard == ["TRY 3"] * 3 + [FETCH]


def test_repeat_until_tests_first_and_fails_at_its_cap(bench):
    report = bench.run(
        step("SAY never", repeat_until="idle"),
        step(FETCH, repeat_until="inventory_count:3"),
        step("SAY a", repeat_until="dialogue", max_iterations=2),
        config={"repeat_until_timeout_ms": 0},
    )
    assert bench.game.heard == [FETCH] * 3 + ["SAY a"] * 2
    assert report.errors == ["Step 3: dialogue did not hold after 2 rounds"]


def test_skips_are_recorded_with_who_chose_them(bench):
    steps = [step("SAY a", id=9), step("SAY b", id=1, skip_if="idle"), step("SAY c", phase="end")]
    report = bench.run(*steps, start_step=1)
    events = bench.place.events(report.run_id)
    assert [(e.step, e.by) for e in of_type(events, "StepSkipped")] == [
        ("9", "caller"),
        ("1", "rule"),
    ]
    assert [event.stage for event in of_type(events, "BehaviorCompleted")] == ["end"]
    with pytest.raises(NotFound, match="9, 1, 3"):
        bench.run(*steps, start_step=4)
    with pytest.raises(Departure):
        bench.open(mode="enforce").routines.execute_routine("chore", start_step=3)
    assert bench.game.heard == ["SAY c"]


def test_tool_steps_send_their_tools_commands(bench):
    report = bench.run(
        {"mcp_tool": "query_nearby", "action": "IGNORED"},
        {"mcp_tool": "send_command", "args": {"command": TALK, "await_condition": "dialogue"}},
        {"mcp_tool": "click_widget", "args": {"text": "${topic}"}},
        {"mcp_tool": "click_widget", "args": {"widget_id": 231 << 16 | 5}},
        {"mcp_tool": "get_command_response"},
        {"mcp_tool": "click_text", "args": {"text": "What's wrong?"}},
        {"mcp_tool": "click_continue", "await_condition": "no_dialogue"},
        {"mcp_tool": "click_widget", "args": "Absent"},
        config={"topic": "COOKING"},
    )
    assert report.errors == ["Step 8: No widget shows 'Absent'"]
    assert bench.game.heard == [
        "QUERY_NPCS", "SCAN_OBJECTS", TALK, "SCAN_WIDGETS", f"CLICK_WIDGET {219 << 16 | 2}",
        f"CLICK_WIDGET {231 << 16 | 5}", "CLICK_DIALOGUE What's wrong?", "CLICK_CONTINUE",
        "SCAN_WIDGETS",
    ]  # fmt: skip


def test_a_tool_step_takes_the_tools_own_timeout(bench):
    bench.define({"mcp_tool": "click_text", "args": {"text": "Yes", "timeout_ms": 700}})
    assert bench.app.workspace.library.get("chore").steps[0].timeout_ms == 700


def test_a_tool_that_waypost_lacks_stops_the_run_before_its_first_command(bench):
    with pytest.raises(Refused, match="step 2 needs the tool 'equip_item'"):
        bench.run("SAY a", {"mcp_tool": "equip_item"})
    assert bench.game.heard == []


@pytest.mark.parametrize(
    "loop",
    [
        {
            "enabled": True,
            "repeat_from_step": 2,
            "stop_conditions": ["dialogue", "inventory_count:3"],
        },
        {"outer": {"enabled": True, "start_step": 2, "exit_conditions": ["inventory_count:3"]}},
    ],
)
def test_a_whole_pass_repeats_until_any_condition_holds(bench, loop):
    report = bench.run("SAY once", FETCH, loop=loop)
    assert (report.loops_completed, report.stop_reason) == (3, "inventory_count:3 holds")
    assert bench.game.heard == ["SAY once"] + [FETCH] * 3


def test_the_caller_and_the_file_each_bound_the_passes(bench):
    loop = {"enabled": True, "max_iterations": 3, "delay_between_loops_ms": 1}
    assert bench.run("SAY a", loop=loop, max_loops=2).stop_reason == "max_loops (2) reached"
    assert bench.run("SAY a", loop=loop).loops_completed == 3
    assert bench.run("SAY a", loop={"enabled": False}).loops_completed == 1


def test_an_inner_loop_restarts_on_failure_and_a_normal_exit_forgives_it(bench):
    loop = inner(1, 2, "inventory_count:2", on_exit="goto_step:4")
    report = bench.run(
        "TRY 3", FETCH, "SAY no", "SAY yes", loop=loop, config={"strict_steps": True}
    )
    assert bench.game.heard == ["TRY 3"] * 3 + [FETCH, "TRY 3", FETCH, "SAY yes"]
    assert (report.success, report.errors) == (True, [])


def test_a_third_failure_in_a_row_leaves_the_inner_loop_unforgiven(bench):
    loop = inner(1, 2, "dialogue")
    report = bench.run("SAY a", "FAIL", "SAY b", loop=loop, config={"strict_steps": True})
    assert bench.game.heard == ["SAY a", "FAIL"] * 3 + ["SAY b"]
    assert (report.success, len(report.errors)) == (False, 3)


def test_an_inner_loop_runs_afresh_in_each_outer_pass(bench):
    loop = inner(1, 1, "inventory_count:2") | {"outer": {"enabled": True}}
    drop = "DROP_ITEM Raw_shrimps"
    report = bench.run(FETCH, step(drop, repeat=2), loop=loop, max_loops=2)
    assert (bench.game.heard, report.loops_completed) == ([FETCH, FETCH, drop, drop] * 2, 2)


def test_a_chain_passes_gates_and_stops_at_its_first_failure(bench):
    bench.game.kitchen.commands["LEARN"] = lambda _: bench.game.published.update(
        tutorial={"progress": 20}
    )
    bench.define("LEARN", name="parts/learn")
    bench.define("SAY known", name="parts/known")
    bench.define("FAIL", "SAY last", name="parts/fail", config={"strict_steps": True})
    gates = [("learn", 1), ("known", 20), ("known", 21), ("fail", 99), ("known", 99)]
    links = [{"routine": f"parts/{name}.json", "progress_gate": gate} for name, gate in gates]
    bench.place.define("all.yml", {"chain": links})
    report = bench.routines.execute_routine("all")
    assert bench.game.heard == ["LEARN", "SAY known", "FAIL", "SAY last"]
    assert (report.success, report.errors[0][:11]) == (False, "Step fail.1")


def test_a_folder_runs_its_files_by_name_unless_it_has_a_master_chain(bench):
    bench.define("SAY two", name="tour/02_two", loop={"enabled": True, "max_iterations": 2})
    bench.define("SAY one", name="tour/01_one", loop={"enabled": True, "max_iterations": 2})
    assert bench.routines.execute_routine("tour").success
    bench.place.define("tour/00_master.yaml", "chain: [02_two.json]")
    assert bench.routines.execute_routine("tour/").routine_name == "00_master"
    assert bench.routines.execute_routine("tour/01_one.json", max_loops=1).success
    assert bench.game.heard == ["SAY one"] * 2 + ["SAY two"] * 4 + ["SAY one"]
    with pytest.raises(NotFound):
        bench.routines.execute_routine("../../game/manny_state.json")
