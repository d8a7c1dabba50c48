import pytest

import waypost
from tests.fixtures.playbooks import Walk, define, needs, step
from tests.fixtures.project import of_type


@pytest.fixture
def app(place):
    define(place, "a", "b", step("c", required=False), "d")
    return place.open()


def test_walking_in_order_follows_every_recommendation(app):
    walk = Walk(app)
    end = walk.through(0, 1, 2, 3, 4)
    assert (end.status, end.summary.completed, end.summary.outcome) == (
        "finished",
        list("abcd"),
        None,
    )
    assert "finish_run" in end.message
    assert walk.score == (5, 5)


def test_asking_for_the_current_step_changes_nothing(app):
    walk = Walk(app)
    walk.through(0, 1)
    version = walk.state.version
    assert walk.to(1).step.id == "b"
    assert walk.state.version == version


def test_a_jump_of_any_length_is_one_ignored(app):
    walk = Walk(app)
    reply = walk.through(0, 3)
    assert [skipped.id for skipped in reply.skipped] == ["b", "c"]
    assert (walk.state.completed, walk.score) == (["a"], (1, 2))
    assert app.statistics.adherence(walk.id).skip_rate == 2 / 3


def test_going_back_leaves_the_step_unclosed_and_reopens_the_earlier_one(app):
    walk = Walk(app)
    assert walk.through(0, 1, 2, 1).step.id == "b"
    assert (walk.state.completed, walk.score) == (["a"], (3, 4))


def test_skipping_counts_against_adherence_only_for_a_required_step(app):
    walk = Walk(app)
    walk.through(0, 1)
    assert "skip_step is fine" in walk.skip().message
    assert walk.score == (2, 3)
    assert walk.skip().step.id == "d"
    assert walk.score == (2, 3)


@pytest.mark.parametrize(
    ("outcome", "score"), [("success", (1, 2)), ("failure", (1, 1)), ("abandoned", (1, 1))]
)
def test_finishing_early_is_ignored_only_as_a_success(app, outcome, score):
    walk = Walk(app)
    walk.to(0)
    assert app.runs.finish(walk.id, outcome).outcome == outcome
    assert (walk.score, walk.to(1).status) == (score, "finished")


def test_an_outcome_can_be_set_after_the_end(app):
    walk = Walk(app)
    walk.through(0, 1, 2, 3, 4)
    assert app.runs.status(walk.id).runs[0].next_call.tool == "finish_run"
    app.runs.finish(walk.id, "success")
    assert (walk.state.outcome, walk.score) == ("success", (5, 5))


def test_enforce_refuses_and_logs_each_departure(place, app):
    walk = Walk(app, mode="enforce")
    walk.through(0, 1)
    for departure in (
        lambda: walk.to(4),
        lambda: walk.to(0),
        walk.skip,
        lambda: app.runs.finish(walk.id, "success"),
    ):
        with pytest.raises(waypost.Departure):
            departure()
    assert len(of_type(place.events(), "DepartureRefused")) == 4
    assert (walk.state.current_step, walk.state.completed) == ("b", ["a"])
    walk.to(2)
    assert walk.skip().step.id == "d"


def test_without_allow_skipping_enforce_protects_optional_steps_too(place):
    define(place, step("a", required=False), "b", execution={"allowSkipping": False})
    app = place.open()
    assert Walk(app).skip().step.id == "b"
    with pytest.raises(waypost.Departure, match="allows no skipping"):
        Walk(app, mode="enforce").skip()


def test_a_caller_can_tighten_the_mode_but_not_loosen_it(place):
    define(place, "a", mode="Enforce")
    assert Walk(place.open(), mode="observe").plan.mode == "enforce"
    assert Walk(place.open(mode="observe"), mode="advise").plan.mode == "advise"


def test_observe_records_steps_and_judges_none(place, app):
    walk = Walk(place.open(mode="observe"))
    walk.through(0, 3, 4)
    assert (walk.state.completed, walk.score) == (["a", "d"], (0, 0))
    assert app.statistics.adherence(walk.id).adherence is None


def test_skipping_is_decided_when_a_step_is_reached(place):
    define(place, "a", step("b", skipConditions=["easy"]), "c")
    walk = Walk(place.open())
    walk.to(0)
    reply = walk.to(1, available_context=["easy"])
    assert (reply.step.id, reply.next_step) == ("c", 3)
    assert reply.skipped[0].reason == "Skip condition met: easy"
    assert (walk.to(1).step.id, walk.score) == ("c", (2, 2))


def test_a_missing_server_skips_only_when_servers_were_listed(place):
    define(place, step("a", prerequisites={"mcpServers": ["github"]}), "b")
    app = place.open()
    assert Walk(app).plan.executable_steps == 2
    assert Walk(app, mcp_servers=[]).plan.steps[0].reasons == ["Missing MCP server: github"]


def test_an_optional_step_goes_with_the_skipped_step_whose_output_it_needs(place):
    define(
        place,
        step("a", outputs=["x"], skipConditions=["no"]),
        step("b", required=False, **needs("x")),
        step("c", **needs("x")),
    )
    walk = Walk(place.open(), available_context=["no"])
    assert [planned.will_run for planned in walk.plan.steps] == [False, False, True]
    reply = walk.to(0)
    assert (reply.skipped[1].reason, reply.step.missing_context) == ("Missing context: x", ("x",))


def test_strict_uses_outputs_and_names_what_would_unlock_a_step(place):
    define(
        place,
        step("a", outputs=["x"]),
        step("b", **needs("x")),
        step("c", **needs("y")),
        strict=True,
    )
    walk = Walk(place.open())
    assert (walk.plan.execution_rate, walk.to(0).unlocking_context) == (67, {"y": ["c"]})
    walk.to(1)
    assert walk.to(2, available_context=["y"]).step.id == "c"


def test_a_dependency_is_unmet_only_after_an_unlawful_skip(place):
    define(place, "a", step("b", required=False), step("c", dependencies=["a", "b"]))
    assert Walk(place.open()).to(2).step.unmet_dependencies == ("a",)


def test_rules_and_notifications_appear_at_their_phases(place):
    phases = [{"phase": name, "steps": [step(name)]} for name in ("one", "two")]
    notifications = [
        {"trigger": "phase_completion", "phases": ["one"], "message": "One is over"},
        {"trigger": "workflow_completion", "message": "All over"},
    ]
    rules = [{"rule": "r", "phases": ["two"], "message": "Mind the gap"}]
    place.define(
        "book.json", {"phases": phases, "notifications": notifications, "validationRules": rules}
    )
    walk = Walk(place.open())
    assert [walk.to(n).notices for n in range(3)] == [
        (),
        ("One is over", "Mind the gap"),
        ("All over",),
    ]


def test_priors_start_from_the_written_order_and_are_mentioned_only_against_it(app):
    first = app.priors("book", ["a"]).next[0]
    assert (first.action, first.observations) == ("b", 0)
    assert 0.8 < first.probability < 0.86
    mentions = []
    for _ in range(7):
        walk = Walk(app)
        mentions.append(walk.through(0, 1, 2).priors)
        walk.skip()
        assert walk.to(4).priors is None
    assert mentions[:5] == [None] * 5
    assert "did 'd' next 6 times out of 6" in mentions[6]
    assert app.priors("book", ["b"]).next[0].action == "d"


def test_both_spellings_of_skip_conditions_count_in_one_file(place):
    define(
        place,
        "a",
        "b",
        skipConditions=[{"condition": "urgent", "message": "Use another."}],
        skip_conditions=[{"condition": "small", "affects_steps": ["b"]}],
    )
    plan = Walk(place.open(), available_context=["small"]).plan
    assert (plan.skip_conditions, plan.executable_steps) == ({"urgent": "Use another."}, 1)
