import pytest

import waypost
from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import of_type

GATE = {"approval": "required"}


@pytest.fixture
def loop(place):
    define(place, "fix", "lint", step("test", on_failure={"goto": "fix", "max": 2}), "ship")
    return Walk(place.open(), mode="enforce")


def fail_a_round(walk):
    walk.through(0, 1, 2)
    return walk.to(3, result="failed", note="2 tests fail")


def test_a_failure_takes_its_route_with_the_note_even_under_enforce(loop):
    reply = fail_a_round(loop)
    assert (reply.step.id, reply.next_step) == ("fix", 1)
    assert "2 tests fail" in reply.step.feedback
    assert loop.to(1).step.id == "lint"
    assert loop.score == (5, 5)
    assert loop.app.priors("book", ["test:failed"]).next[0].action == "fix"


def test_naming_the_routes_own_position_follows_it_too(loop):
    loop.through(0, 1, 2)
    assert loop.to(0, result="failed").closed.result == "failed"


def test_at_the_cap_the_run_waits_and_a_person_may_allow_more_rounds(loop):
    assert [fail_a_round(loop).status for _ in range(3)] == ["step", "step", "waiting"]
    assert [loop.to(n).status for n in (0, 3, 9)] == ["waiting"] * 3
    assert loop.state.status == "waiting"
    with pytest.raises(waypost.Departure):
        loop.app.runs.finish(loop.id, "success")
    loop.answer(True)
    assert loop.to(3).step.id == "fix"
    assert [fail_a_round(loop).status for _ in range(2)] == ["step", "waiting"]
    loop.answer(False, "Give up")
    assert loop.state.outcome == "failure"


def test_a_route_forward_skips_by_rule_and_stops_at_a_gate(place):
    define(place, step("try", on_failure="undo"), "use", step("sign", **GATE), "undo")
    walk = Walk(place.open(), mode="enforce")
    walk.to(0)
    assert walk.to(1, result="failed").step.id == "sign"
    assert [(e.step, e.by) for e in of_type(place.events(), "StepSkipped")] == [("use", "rule")]


def test_the_older_loopback_keys_are_a_route(place):
    review = step("review", loopback={"targetPhase": "make"})
    phases = [{"phase": "make", "steps": [step("write")]}, {"phase": "check", "steps": [review]}]
    place.define("book.json", {"phases": phases, "execution": {"maxIterations": 7}})
    route = place.open().workspace.library.get("book").steps[1].on_failure
    assert (route.goto, route.max) == ("write", 7)


@pytest.mark.parametrize("mode", ["observe", "advise", "enforce"])
def test_a_gate_waits_in_every_mode_until_a_person_approves(place, mode):
    define(place, step("review", **GATE), "ship")
    walk = Walk(place.open(mode=mode))
    walk.to(0)
    assert walk.to(1, note="Here is the diff").status == walk.to(1).status == "waiting"
    walk.answer(True)
    assert walk.to(1).step.id == "ship"
    assert walk.state.notes[0].note == "Here is the diff"


def test_nothing_passes_over_a_gate(place):
    define(place, "a", "b", step("review", skipConditions=["easy"], required=False, **GATE), "ship")
    walk = Walk(place.open(), available_context=["easy"])
    assert walk.through(0, 9).step.id == "review"
    for attempt in (walk.skip, lambda: walk.app.runs.finish(walk.id, "success")):
        with pytest.raises(waypost.Departure, match="approval"):
            attempt()
    walk.app.runs.finish(walk.id, "abandoned")
    with pytest.raises(waypost.Departure):
        walk.app.runs.finish(walk.id, "success")


def test_a_rejection_is_a_failed_result_and_the_agent_gets_the_reason(place):
    define(place, "fix", step("review", on_failure="fix", **GATE))
    walk = Walk(place.open())
    walk.through(0, 1, 2)
    walk.answer(False, "Wrong file")
    assert "Wrong file" in walk.app.runs.status(walk.id).runs[0].details["message"]
    reply = walk.to(2)
    assert (reply.closed.result, reply.step.id) == ("failed", "fix")
    assert "Wrong file" in reply.step.feedback


def test_an_approval_covers_one_visit(place):
    define(place, "fix", step("review", **GATE), "ship")
    walk = Walk(place.open())
    walk.through(0, 1, 2)
    shown = walk.app.approvals.pending(walk.id)
    walk.answer(True)
    assert walk.through(0, 1, 2).status == "waiting"
    with pytest.raises(waypost.Refused):
        walk.app.approvals.answer(shown, True)


@pytest.mark.parametrize(
    ("keys", "mode", "status"),
    [
        ({"gate_stages": True}, "advise", "waiting"),
        ({"execution": {"requireExplicitApproval": True}}, "enforce", "waiting"),
        ({"execution": {"requireExplicitApproval": True}}, "advise", "step"),
    ],
)
def test_one_setting_gates_the_end_of_every_stage(place, keys, mode, status):
    phases = [
        {"phase": "one", "steps": [step("a"), step("b")]},
        {"phase": "two", "steps": [step("c")]},
    ]
    place.define("book.json", {"phases": phases} | keys)
    walk = Walk(place.open(), mode=mode)
    assert [walk.to(n).status for n in range(3)] == ["step", "step", status]


@pytest.mark.parametrize("mode", ["advise", "enforce"])
@pytest.mark.parametrize("goto", ["fix", "undo"])
def test_a_retry_of_the_call_that_failed_a_step_changes_nothing(place, mode, goto):
    define(place, "fix", step("test", verify={"files": ["ok"]}, on_failure=goto), "ship", "undo")
    walk = Walk(place.open(), mode=mode)
    routed = walk.through(0, 1, 2)
    version = walk.state.version
    assert (routed.step.id, walk.to(2).step) == (goto, routed.step)
    assert walk.state.version == version


def test_going_back_does_not_lose_a_rejection(place):
    define(place, "fix", step("review", **GATE))
    walk = Walk(place.open())
    walk.through(0, 1, 2)
    walk.answer(False, "Wrong file")
    assert "Wrong file" in walk.to(0).step.feedback
    assert walk.to(0).step.id == "fix"


@pytest.mark.parametrize("approved", [True, False])
def test_after_an_answer_the_agent_is_told_which_call_goes_on(place, approved):
    define(place, step("review", **GATE))
    walk = Walk(place.open())
    walk.through(0, 1)
    walk.answer(approved, "Because")
    assert "get_next_step with current_step 1" in walk.to(0).message
    with pytest.raises(waypost.Departure, match="has answered"):
        walk.app.runs.finish(walk.id, "success")


def test_a_gate_written_above_a_step_is_a_warning(place):
    place.define(
        "book.yml", "phases:\n- phase: p\n  approval: required\n  steps: [{id: a, prompt: A}]"
    )
    [problem] = place.open().workspace.library.survey().problems
    assert (problem.severity, problem.line) == ("warning", 3)
    assert "gate_stages" in problem.message


def test_the_last_reply_says_what_failed_and_why_a_person_ended_the_run(loop):
    for _ in range(3):
        fail_a_round(loop)
    loop.answer(False, "Wrong approach")
    reply = loop.to(3)
    assert (reply.summary.completed, reply.summary.failed) == (["fix", "lint"], ["test"])
    assert "Wrong approach" in reply.message


def test_status_holds_the_feedback_that_its_message_points_to(loop):
    fail_a_round(loop)
    assert "2 tests fail" in loop.app.runs.status(loop.id).runs[0].details["feedback"]


def test_a_refused_jump_gives_the_number_to_send(loop):
    with pytest.raises(waypost.Departure, match="current_step 1") as refused:
        loop.through(0, 3)
    assert loop.to(refused.value.details["next_step"]).step.id == "lint"


def test_the_steps_that_a_loop_reopens_no_longer_count_as_done_or_skipped(place):
    tidy, test = step("tidy", required=False), step("test", on_failure={"goto": "fix"})
    define(place, "plan", "fix", "lint", tidy, test)
    walk = Walk(place.open())
    walk.through(0, 1, 2, 4)
    before = walk.state
    assert walk.to(5, result="failed").progress.done == 1
    [status] = place.open().runs.status(walk.id).runs
    replayed = place.json("replay", walk.id)
    assert (status.completed, status.skipped) == (["plan"], [])
    assert (replayed["completed"], replayed["skipped"]) == (["plan"], [])
    states = [each["state"] for each in replayed["steps"]]
    assert states == ["passed", "in hand", "reopened", None, "failed"]
    then = walk.app.runs.replay(walk.id, at=before.last_at)
    assert (then.completed, then.skipped) == (["plan", "fix", "lint"], ["tidy"])


def test_a_skip_flag_does_not_get_a_run_past_its_cap(place):
    route = {"goto": "test", "max": 0}
    define(place, step("test", on_failure=route, skipConditions=["docs_only"]))
    walk = Walk(place.open())
    walk.to(0)
    assert walk.to(1, result="failed", available_context=["docs_only"]).status == "waiting"
    with pytest.raises(waypost.Departure, match="'test' needs a person's approval"):
        walk.skip()
    assert walk.state.status == "waiting"


def test_a_run_that_left_an_approved_cap_for_its_end_can_be_a_success(place):
    first = step("try", on_failure={"goto": "tidy", "max": 0})
    define(place, first, step("tidy", skipConditions=["clean"]))
    walk = Walk(place.open(), available_context=["clean"])
    walk.to(0)
    walk.to(1, result="failed")
    walk.answer(True)
    assert walk.to(1).status == "finished"
    assert walk.app.runs.finish(walk.id, "success").outcome == "success"
