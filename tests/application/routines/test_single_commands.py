from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fixtures.project import of_type
from waypost import InvalidInput, Refused
from waypost.adapters.outbound.formats.routines.writing import RoutineWriter
from waypost.application.routines.ports import SavedStep
from waypost.domain.routine.screen import dialogue_in

pytestmark = pytest.mark.usefixtures("patient_bridge")


def shown(*widgets):
    return dialogue_in({"widgets": [{"id": g << 16 | c, "text": t} for g, c, t in widgets]})


def test_a_dialogue_is_read_from_the_groups_of_its_widgets():
    go_on = (231, 5, "Click here to continue")
    npc = shown((231, 4, "Smith"), (231, 6, "Mind the anvil."), go_on, (548, 1, "Bag"))
    assert (npc.type, npc.speaker, npc.text) == ("npc", "Smith", "Mind the anvil.")
    assert npc.has_continue
    assert shown((217, 4, "Me"), (217, 6, "Sorry.")).type == "player"
    assert shown((193, 2, "You get a key."), go_on).text == "You get a key."
    assert shown((229, 2, "Click here to continue")).type == "continue"
    menu = shown((219, 1, "Select an Option"), (219, 1, "Yes"), (219, 1, "No"), (219, 1, ""))
    assert (menu.type, [option.text for option in menu.options]) == ("options", ["Yes", "No"])
    assert shown((548, 1, "Bag")).type is None
    assert dialogue_in({"widgets": [None, 3, {"id": "x", "text": None}]}).type is None


def test_queries_are_filtered_on_this_side_of_the_bridge(bench):
    nearby = bench.routines.query_nearby(radius=5)
    assert [thing.name for thing in nearby.npcs + nearby.objects] == ["Cook", "Barrel"]
    assert bench.routines.query_nearby(name_filter="RAN").objects[0].distance == 9
    widgets = bench.routines.scan_widgets("invENT")
    assert (widgets.count, widgets.widgets[0].bounds["width"]) == (1, 480)
    assert bench.game.heard == [
        "QUERY_NPCS", "SCAN_OBJECTS", "QUERY_NPCS", "SCAN_OBJECTS RAN", "SCAN_WIDGETS",
    ]  # fmt: skip


def test_a_program_that_scans_objects_only_by_name_still_shows_who_is_nearby(bench):
    commands = bench.game.kitchen.commands
    scan = commands["SCAN_OBJECTS"]
    commands["SCAN_OBJECTS"] = lambda name: (scan if name == "Range" else commands["FAIL"])(name)
    bare = bench.routines.query_nearby()
    assert (bare.success, bare.error, len(bare.npcs), bare.objects) == (True, None, 2, [])
    assert "Objects need a name" in bare.message
    assert bench.routines.query_nearby(name_filter="Range").objects[0].name == "Range"
    assert bench.routines.query_nearby(name_filter="Cat").success
    assert bench.run({"mcp_tool": "query_nearby"}).errors == []
    commands["QUERY_NPCS"] = commands["FAIL"]
    assert not bench.routines.query_nearby().success


@pytest.mark.parametrize("args", [{"name_filter": "${what}"}, "${what}"])
def test_a_routines_step_scans_for_the_name_that_it_gives(bench, args):
    bench.run({"mcp_tool": "query_nearby", "args": args}, config={"what": "Range"})
    assert bench.game.heard == ["QUERY_NPCS", "SCAN_OBJECTS Range"]


def test_a_name_with_underscores_finds_the_thing_with_spaces(bench):
    booth = {"objects": [{"name": "Bank booth", "actions": [], "distance": 1}]}
    bench.game.kitchen.commands["SCAN_OBJECTS"] = lambda name: booth
    assert bench.routines.query_nearby(name_filter="bank_booth").objects[0].name == "Bank booth"


def test_the_simulation_answers_the_other_commands(bench):
    send = bench.routines.send_command
    assert send("QUERY_GROUND_ITEMS").result["items"][0]["name"] == "Pot"
    assert send("PICK_UP_ITEM Pot", "has_item:Pot").condition_met
    assert send("QUERY_INVENTORY").result["items"] == [{"name": "Pot"}]
    assert send("FIND_NPC cook").result["distance"] == 2
    assert send("LIST_OBJECTS").result["count"] == 2
    assert send(f"CLICK_WIDGET {548 << 16 | 1}").result["text"] == "Inventory"
    assert "out of reach" in send("INTERACT_OBJECT Range Cook").error
    assert bench.routines.get_command_response().command == "INTERACT_OBJECT"


def test_a_slow_torn_or_old_simulation_is_still_understood(bench):
    manner = bench.game.manner
    manner.delay_ms, manner.torn, manner.old = 30, True, True
    sent = bench.routines.send_command("SAY hello", timeout_ms=60_000)
    assert (sent.result, sent.timestamp[:2]) == ({"said": "hello"}, "20")
    tagged = bench.open(bridge_request_ids=True).routines.send_command("SAY hi", timeout_ms=60_000)
    assert tagged.result["said"].startswith("hi --rid=")


def test_a_silent_simulation_times_out_although_it_obeyed(bench):
    bench.game.manner.silent = True
    sent = bench.routines.send_command("PICK_UP_ITEM Pot", timeout_ms=1_000)
    assert (sent.success, sent.status, bench.game.kitchen.items) == (False, "timeout", ["Pot"])
    assert not bench.routines.get_command_response().success


def test_a_condition_alone_decides(bench):
    assert bench.routines.send_command("FAIL", "idle").success
    unmet = bench.routines.send_command("SAY hello", "dialogue", timeout_ms=1_000)
    assert (unmet.success, unmet.status, unmet.condition_met) == (False, "success", False)


@pytest.mark.parametrize("text", ["A\nB", "A\r", "A\u2028B", " "])
def test_what_is_not_one_line_is_neither_sent_nor_logged(bench, text):
    for send in (bench.routines.send_command, bench.routines.click_text):
        with pytest.raises(InvalidInput):
            send(text)
    with pytest.raises(InvalidInput, match="not a condition"):
        bench.routines.send_command("SAY", "whenever")
    assert (bench.game.heard, bench.place.events()) == ([], [])


def test_an_actors_exchanges_share_one_observed_run_until_they_go_stale(bench):
    bench.routines.send_command("SAY one")
    bench.open().routines.send_command("FAIL")
    [run] = bench.app.runs.listing().runs
    assert (run.definition, run.mode) == ("bridge", "observe")
    closed = of_type(bench.place.events(), "ActionClosed")
    assert [(e.step, e.result) for e in closed] == [("SAY", "passed"), ("FAIL", "failed")]
    assert bench.app.runs.status().runs[0].next_call.tool == "save_routine"

    now = bench.app.workspace.clock()
    bench.app.workspace.clock = lambda: now + timedelta(hours=2)
    bench.routines.send_command("SAY two")
    assert bench.routines.save_routine("later").commands == ["SAY two"]


def test_a_repeated_request_is_answered_from_the_log(bench):
    first = bench.routines.send_command("SAY once", request_id="r1")
    bench.routines.save_routine("kept")
    assert bench.open().routines.send_command("SAY once", request_id="r1") == first
    with pytest.raises(Refused, match="other arguments"):
        bench.routines.send_command("SAY twice", request_id="r1")
    assert bench.game.heard == ["SAY once"]


@pytest.mark.parametrize("look", ["scan_widgets", "get_dialogue", "query_nearby"])
def test_a_repeated_look_sends_nothing_and_appends_nothing(bench, place, look):
    request_id = "r" * 200
    first = getattr(bench.routines, look)(request_id=request_id)
    heard, events = list(bench.game.heard), place.events()
    assert first.success
    assert getattr(bench.open().routines, look)(request_id=request_id) == first
    assert (bench.game.heard, place.events()) == (heard, events)


def test_a_repeated_save_writes_nothing_and_ends_no_later_recording(bench):
    bench.routines.send_command("SAY one")
    saved = bench.routines.save_routine("kept", request_id="s1")
    bench.routines.send_command("SAY two")
    assert bench.open().routines.save_routine("kept", request_id="s1") == saved
    with pytest.raises(Refused, match="other arguments"):
        bench.routines.save_routine("other", request_id="s1")
    assert bench.routines.save_routine("other").commands == ["SAY two"]


def test_only_what_worked_is_saved_and_it_runs_again(bench):
    with pytest.raises(Refused, match="No command has worked"):
        bench.routines.save_routine("empty")
    bench.game.kitchen.commands["WAIT"] = lambda _: {}
    for line in ("SAY 007", "FAIL", "WAIT 5", "SAY a: b # c"):
        bench.routines.send_command(line)
    bench.routines.send_command("GOTO 18 10 0", "location:18,10")
    saved = bench.routines.save_routine("errand", "An errand")
    assert bench.app.workspace.library.survey().problems == []
    assert bench.app.workspace.library.get("errand").steps[-1].condition == "location:18,10"
    bench.game.heard.clear()
    assert bench.routines.execute_routine("errand").success
    assert (
        bench.game.heard == saved.commands == ["SAY 007", "WAIT 5", "SAY a: b # c", "GOTO 18 10 0"]
    )

    with pytest.raises(Refused, match="overwrite"):
        bench.routines.save_routine("errand")
    assert bench.routines.save_routine("errand", last=1, overwrite=True).steps == 1
    for name in ("../errand", "bridge", ".hidden", ""):
        with pytest.raises(InvalidInput):
            bench.routines.save_routine(name)


def test_any_line_is_read_back_as_it_was_saved(place):
    library, writer = place.open().workspace.library, RoutineWriter([place.definitions])
    path = str(place.definitions / "any.yml")
    letters = st.characters(codec="utf-8", exclude_categories=["Zl", "Zp", "Cc"])
    lines = st.text(letters | st.sampled_from(" \t:#'\"-1"), min_size=1).map(str.strip).filter(bool)

    @settings(max_examples=40)
    @given(st.lists(lines, min_size=1, max_size=5))
    def check(sent):
        writer.write("any", "", [SavedStep(line, "", 1_000) for line in sent], path)
        assert [step.line for step in library.get("any").steps] == sent

    check()
