import json

import pytest

import waypost
from tests.fixtures.bots import (
    SIX,
    STATE_FILE,
    behavior_folder,
    history,
    write,
    write_bot,
    write_state,
)
from tests.fixtures.project import of_type

BOT = "story_bot"
CONFIRM = {"confirm": True}


def walk(bots, bot=BOT):
    """Fetch and close every action, and return them in the order met."""
    met = []
    while (reply := bots.action(bot, parameters=CONFIRM)).status != "completed":
        met.append(f"{reply.behavior}.{reply.action}")
        bots.close_current_action(bot)
    return met


@pytest.mark.parametrize("layout", "ABC")
@pytest.mark.parametrize("named", ["bot", "above"])
def test_each_layout_gives_the_same_order(place, layout, named):
    bot = write_bot(place.folder / "x", layout)
    app = place.open(definitions=bot if named == "bot" else place.folder / "x")
    expected = [
        f"{behavior}.{action}" for behavior in ("shape", "prioritization") for action in SIX
    ]
    assert walk(app.bots) == expected
    assert history(place.folder / STATE_FILE[layout]) == [f"{BOT}.{step}" for step in expected]
    assert app.statistics.adherence().adherence == 1.0
    assert [e.stage for e in of_type(place.events(), "BehaviorCompleted")] == [
        "shape",
        "prioritization",
    ]
    assert app.workspace.library.survey().problems == []


def test_a_bot_file_alone_gets_the_six_usual_actions(place):
    place.define("tiny/bot_config.json", {"name": "tiny", "behaviors": ["z", "a"]})
    assert walk(place.open().bots, "tiny") == [f"{b}.{action}" for b in "za" for action in SIX]
    assert (place.folder / "workflow_state.json").exists()


def test_a_misspelt_action_is_answered_with_those_of_its_behavior(place):
    write_bot(place.definitions, "B")
    with pytest.raises(waypost.NotFound) as refusal:
        place.open().bots.action(BOT, "shape", "rendr")
    assert "shape.render_output" in refusal.value.message
    assert "prioritization" not in refusal.value.message


def test_a_template_is_passed_over(place):
    place.define("t/bot_config.json", {"name": "{bot_name}", "behaviors": ["{behavior_1}"]})
    survey = place.open().workspace.library.survey()
    assert (survey.found, survey.problems) == ({}, [])


def test_instructions_start_with_the_base_action_and_keep_unknown_slots(place):
    write_bot(place.definitions, "C", actions=["clarify", "build"])
    text = place.open().bots.action(BOT).data["instructions"]
    assert (
        text == "Base of clarify for story_bot, shape.\n{{slot}}\n\nOwn clarify.\n\nAll of shape."
    )


@pytest.mark.parametrize("layout", "AC")
def test_material_goes_with_the_action_that_needs_it(place, layout):
    actions = SIX[1:4] if layout == "A" else ["clarify", "strategy", "build"]
    shape = behavior_folder(write_bot(place.definitions, layout, actions=actions), layout, "shape")
    context, strategy, rules = {
        "A": ("1_guardrails/1_required_context", "1_guardrails/2_planning", "3_rules"),
        "C": ("guardrails/required_context", "guardrails/strategy", "rules"),
    }[layout]
    write(shape / context / "key_questions.json", {"key_questions": ["Who?"]})
    write(shape / context / "evidence.json", {"evidence": ["Logs"]})
    write(shape / strategy / "typical_assumptions.json", {"typical_assumptions": ["Small"]})
    write(shape / strategy / "decision_criteria/depth.json", {"question": "How deep?"})
    write(shape / rules / "a.json", {"description": "Later", "priority": 9, "examples": ["x" * 99]})
    write(shape / rules / "sub/b.json", {"description": "First", "priority": 1})
    write(shape / rules / "disabled/c.json", {"description": "Off", "priority": 0})
    (shape / rules / "broken.json").write_text("{\n oops")

    app = place.open()
    clarify, decide, build = (app.bots.action(BOT, "shape", action).data for action in actions)
    assert (clarify["key_questions"], clarify["evidence"]) == (["Who?"], ["Logs"])
    assert decide["typical_assumptions"] == ["Small"]
    assert decide["decision_criteria"] == [{"question": "How deep?"}]
    assert build["rules"] == ["First", "Later"]
    assert "rules" not in clarify
    assert "x" * 99 not in json.dumps(build)
    assert "x" * 99 in app.workspace.library.get(BOT).documents["rules.shape"]
    [problem] = app.workspace.library.survey().problems
    assert (problem.severity, problem.line) == ("warning", 2)


def test_an_action_without_an_order_is_callable_and_moves_nothing(place):
    actions = [{"name": "build", "order": 1}, {"name": "help", "instructions": ["Lend a hand."]}]
    place.define("b/bot_config.json", {"name": "b", "behaviors": ["one"]})
    place.define("b/behaviors/one/behavior.json", {"actions_workflow": {"actions": actions}})
    bots = place.open().bots
    assert bots.action("b", "one", "help").data["instructions"] == "Lend a hand."
    assert walk(bots, "b") == ["one.build"]


def test_execution_settings_skip_actions_and_behaviors(place):
    write_bot(place.definitions, "C", actions=["clarify", "strategy", "build"])
    skips = {
        f"{BOT}.shape.strategy": "skip",
        f"{BOT}._behavior.prioritization": "skip",
        "old.key": "skip",
    }
    write(place.folder / "execution_settings.json", skips | {f"{BOT}.shape.build": "manual"})
    app = place.open()
    assert walk(app.bots) == ["shape.clarify", "shape.build"]
    assert {event.by for event in of_type(place.events(), "StepSkipped")} == {"rule"}
    assert app.statistics.adherence().adherence == 1.0


def test_one_confirmation_holds_for_later_behaviors(place):
    write_bot(place.definitions, "A", actions=SIX[:1])
    bots = place.open().bots
    assert bots.action(BOT, parameters={"confirm": False}).data["requires_confirmation"] is True
    assert bots.action(BOT, parameters=CONFIRM).action == "initialize_project"
    assert not of_type(place.events(), "ActionClosed")
    bots.close_current_action(BOT)
    assert "All behaviors complete" in bots.close_current_action(BOT).message


def test_going_out_of_order_is_one_ignored_recommendation(place):
    write_bot(place.definitions, "B", actions=SIX[1:])
    app = place.open()
    app.bots.action(BOT)
    assert app.bots.action(BOT, "prioritization").action == "gather_context"
    assert app.bots.action(BOT, "shape", "build_knowledge").action == "build_knowledge"
    adherence = app.statistics.adherence()
    assert (adherence.eligible, adherence.followed) == (3, 1)
    assert app.bots.close_current_action(BOT).next_action == "render_output"


def test_enforce_refuses_going_out_of_order_and_closing_unread_work(place):
    write_bot(place.definitions, "B", actions=SIX[1:])
    bots = place.open(mode="enforce").bots
    bots.action(BOT)
    with pytest.raises(waypost.Departure) as jump:
        bots.action(BOT, "shape", "render_output")
    assert jump.value.allowed == ("shape.gather_context",)
    bots.close_current_action(BOT)
    with pytest.raises(waypost.Departure) as unread:
        bots.close_current_action(BOT)
    assert unread.value.error == "Action not complete"
    assert len(of_type(place.events(), "DepartureRefused")) == 2


def test_closing_unread_work_is_recorded_as_such(place):
    write_bot(place.definitions, "B", actions=SIX[1:])
    bots = place.open().bots
    bots.action(BOT)
    bots.close_current_action(BOT)
    bots.close_current_action(BOT)
    assert [e.instructions_fetched for e in of_type(place.events(), "ActionClosed")] == [
        True,
        False,
    ]


@pytest.mark.parametrize("actions", [["clarify", "build"], ["clarify"]])
def test_a_retry_that_names_the_action_never_closes_two(place, actions):
    write_bot(place.definitions, "C", actions=actions)
    bots = place.open().bots
    bots.action(BOT)
    for _ in range(3):
        assert bots.close_current_action(BOT, action="clarify").status == "completed"
    assert len(of_type(place.events(), "ActionClosed")) == 1


def test_adoption_keeps_history_times_and_other_keys(place):
    write_bot(place.definitions, "C")
    done = ["1_shape.initialize_project", "shape.gather_context", "shape.gather_context"]
    path = write_state(place, "C", "shape.build_knowledge", done, scope={"type": "epic"})
    state = json.loads(path.read_text())
    state["completed_actions"].append("crc_bot.model.build")
    path.write_text("\ufeff" + json.dumps(state), "utf-8")

    app = place.open()
    run_id = app.bots.close_current_action(BOT).run_id
    assert app.runs.replay(run_id).completed == [f"shape.{a}" for a in (*SIX[:2], SIX[3])]
    state = json.loads(path.read_text())
    assert state["scope"] == {"type": "epic"}
    assert state["completed_actions"][:2] == [
        "crc_bot.model.build",
        {"action_state": f"{BOT}.shape.initialize_project", "timestamp": "2026-03-02T09:15:00"},
    ]


def test_without_a_current_action_the_run_resumes_after_the_last_completed(place):
    write_bot(place.definitions, "A")
    write(place.folder / "workflow_state.json", {"completed_actions": [f"{BOT}.shape.{SIX[5]}"]})
    reply = place.open().bots.action(BOT)
    assert (reply.behavior, reply.action) == ("prioritization", "initialize_project")


def test_once_adopted_the_log_is_the_truth(place):
    write_bot(place.definitions, "A")
    path = write_state(place, "A", "shape.gather_context")
    place.open().bots.close_current_action(BOT)
    write_state(place, "A", "prioritization.render_output")
    assert place.open().bots.close_current_action(BOT).completed_action == SIX[2]
    assert history(path) == [f"{BOT}.shape.{action}" for action in SIX[1:3]]


def test_another_bot_writes_its_own_state_file(place):
    write_bot(place.definitions, "A")
    write_bot(place.definitions, "A", "crc_bot")
    path = write_state(place, "A", "shape.render_output")
    before = path.read_bytes()
    assert place.open().bots.action("crc_bot").action == "initialize_project"
    assert path.read_bytes() == before
    assert (place.folder / "crc_bot.workflow_state.json").exists()


def test_a_state_file_that_cannot_be_written_is_a_warning(place):
    write_bot(place.definitions, "A", actions=SIX[1:])
    bots = place.open().bots
    bots.action(BOT)
    (place.folder / "workflow_state.json").unlink()
    (place.folder / "workflow_state.json").mkdir()
    reply = bots.close_current_action(BOT)
    assert reply.next_action == SIX[2]
    assert "state file is stale" in reply.warnings[0]


def test_after_the_end_only_new_run_starts_again(place):
    write_bot(place.definitions, "C", actions=["build"])
    bots = place.open().bots
    walk(bots)
    assert "new_run" in bots.action(BOT, "shape").message
    first = bots.action(BOT, parameters={"new_run": True, "task": "Second story"})
    assert (first.behavior, first.status) == ("shape", "in_progress")
    other = place.open()
    assert other.bots.action(BOT, parameters={"new_run": True}).run_id == first.run_id
    assert [run.task for run in other.runs.listing().runs] == ["Second story", ""]
    assert history(place.folder / STATE_FILE["C"]) == []


def test_a_gated_action_waits_and_a_state_file_cannot_pass_it(place):
    place.define(
        "b/bot_config.json", {"name": BOT, "behaviors": ["one", "two"], "gate_stages": True}
    )
    write_state(place, "A", "two.gather_context", [f"one.{action}" for action in SIX])
    app = place.open()
    waiting = app.bots.close_current_action(BOT)
    assert (waiting.status, waiting.current_action) == ("waiting", "validate_rules")
    assert app.bots.action(BOT, "two").behavior == "one"
    app.approvals.answer(app.approvals.pending(waiting.run_id), approved=True)
    assert app.bots.close_current_action(BOT).next_behavior == "two"


def test_new_run_keeps_the_progress_in_a_state_file_and_says_so(place):
    write_bot(place.definitions, "A")
    path = write_state(place, "A", "shape.build_knowledge", ["shape.gather_context"])
    reply = place.open().bots.action(BOT, parameters={"new_run": True})
    assert (reply.action, history(path)) == ("build_knowledge", [f"{BOT}.shape.gather_context"])
    assert "No new run" in reply.warnings[0]


@pytest.mark.parametrize("done", [[], ["prioritization.validate_rules"]])
def test_new_run_starts_afresh_from_a_state_file_that_is_useless_or_finished(place, done):
    write_bot(place.definitions, "A")
    write_state(place, "A", "shape.unheard_of", done)
    reply = place.open().bots.action(BOT, parameters={"new_run": True})
    assert (reply.action, reply.warnings) == ("initialize_project", ())


def test_bare_actions_in_a_history_belong_to_the_current_behavior(place):
    write_bot(place.definitions, "A")
    path = write_state(place, "A", "shape.gather_context", completed_actions=[SIX[0]])
    place.open().bots.close_current_action(BOT, "1_shape.2_gather_context")
    assert history(path) == [f"{BOT}.shape.{action}" for action in SIX[:2]]


def test_a_retried_request_for_a_new_run_is_told_again_that_one_is_open(place):
    place.define("sb/bot_config.json", {"name": "sb", "behaviors": ["shape"]})
    bots = place.open().bots
    bots.action("sb", parameters=CONFIRM)
    bots.close_current_action("sb")
    first = bots.action("sb", parameters={"new_run": True}, request_id="n")
    assert "No new run was started" in first.warnings[0]
    assert place.open().bots.action("sb", parameters={"new_run": True}, request_id="n") == first
