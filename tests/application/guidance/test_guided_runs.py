import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fixtures.catalogs import REPAIR, WALK, bring, walk
from tests.fixtures.project import ROOT, of_type
from waypost import Departure, InvalidInput, Refused
from waypost.domain.guided.loops import Loops


@pytest.mark.anyio
async def test_an_agent_is_advised_and_measured_over_mcp(place):
    place.define("repair.json", REPAIR)
    async with place.serve() as agent:
        start = await agent.call("start_guided_run", catalog="repair", task="A wobbly wheel")
        run = start["run_id"]
        assert len(start["action_types"]) == 4 and start["recommended"] == []
        replies = [
            await agent.call("report_action", run_id=run, action_type=step, cost_usd=0.5)
            for step in WALK[:4]
        ]
        status = (await agent.call("get_status"))["runs"][0]
        assert status["details"]["recommended"] == replies[-1]["recommended"]
        assert status["next_call"]["tool"] == "report_action"
        for step in WALK[4:]:
            replies.append(await agent.call("report_action", run_id=run, action_type=step))
        assert [r["followed"] for r in replies] == [None, True, True, True, False, None, True]
        assert [n for n, reply in enumerate(replies) if reply["warning"]] == [3]
        await agent.refused("report_action", run_id=run, action_type="adjust")
        await agent.call("finish_run", run_id=run, outcome="success")
        measured = await agent.call("get_adherence", run_id=run)
    assert (measured["adherence"], measured["cost"]["total_cost_usd"]) == (0.8, 2.0)
    assert measured["transitions"]["adjust"] == {"adjust": 2, "order_part": 1}


def test_enforce_takes_only_suggested_types_and_their_own_tools(catalog_app, place):
    run = catalog_app.guidance.start("repair", mode="enforce").run_id
    with pytest.raises(Departure, match="inspect, adjust, test_ride, done"):
        catalog_app.guidance.report(run, "improvise")
    with pytest.raises(Departure, match="Its tools: lamp"):
        catalog_app.guidance.report(run, "inspect", tool="hammer")
    catalog_app.guidance.report(run, "inspect", tool="lamp")
    with pytest.raises(Departure) as refusal:
        catalog_app.guidance.report(run, "done")
    assert refusal.value.allowed == ("adjust", "test_ride")
    assert len(of_type(place.events(run), "DepartureRefused")) == 3
    assert catalog_app.statistics.adherence(run).action_counts == {"inspect": 1}


def test_advise_filters_no_tool_and_observe_shows_nothing(catalog_app, place):
    run = catalog_app.guidance.start("repair").run_id
    assert catalog_app.guidance.report(run, "inspect", tool="hammer").recommended
    quiet = walk(place.open(mode="observe"), WALK)
    assert not any(r.recommended or r.priors or r.warning or r.followed for r in quiet)


def test_priors_order_the_suggestions_but_add_none_unless_the_catalog_learns(catalog_app):
    bring(
        catalog_app,
        dict.fromkeys(range(12), "inspect wash") | dict.fromkeys("abc", "inspect test_ride"),
    )
    (reply,) = walk(catalog_app, ["inspect"])
    assert (reply.recommended, reply.source) == (["test_ride", "adjust"], "definition")
    assert reply.priors[0].action == "wash"


def test_a_learning_catalog_waits_for_evidence_and_judges_by_what_it_showed(catalog_app, place):
    place.define("repair.json", REPAIR | {"learn": True})
    bring(catalog_app, dict.fromkeys(range(4), "inspect wash"))
    (early,) = walk(catalog_app, ["inspect"])
    bring(catalog_app, dict.fromkeys(range(20), "inspect wash"))
    (late,) = walk(catalog_app, ["inspect"])
    assert (early.source, late.source, late.recommended) == ("definition", "learned", ["wash"])
    restarted = place.open()
    assert restarted.guidance.report(early.run_id, "wash").followed is False
    assert restarted.guidance.report(late.run_id, "wash").followed is True
    assert walk(catalog_app, ["inspect"], mode="enforce")[0].recommended == ["adjust", "test_ride"]


def test_outcomes_are_shown_as_a_correlation(catalog_app):
    bring(catalog_app, dict.fromkeys("abc", "inspect adjust"), outcome="failure")
    bring(catalog_app, {"d": "inspect adjust", "e": "inspect test_ride"}, outcome="success")
    (reply,) = walk(catalog_app, ["inspect"])
    rates = {prior.action: prior.run_success_rate for prior in reply.priors}
    assert (rates["adjust"], rates["test_ride"]) == (0.25, 1.0)
    assert "correlation" in reply.message


def test_a_repeated_request_gets_its_first_reply_after_the_priors_have_moved(catalog_app, place):
    start = catalog_app.guidance.start("repair", "t", request_id="s")
    first = catalog_app.guidance.report(start.run_id, "inspect", cost_usd=1, request_id="r")
    bring(catalog_app, dict.fromkeys(range(9), "inspect test_ride"))
    head, again = catalog_app.workspace.log.max_notification_id(), place.open().guidance
    assert again.start("repair", "t", request_id="s") == start
    assert again.report(start.run_id, "inspect", cost_usd=1, request_id="r") == first
    with pytest.raises(Refused, match="other arguments"):
        again.report(start.run_id, "adjust", request_id="r")
    assert catalog_app.workspace.log.max_notification_id() == head


@pytest.mark.parametrize(
    "wrong", [{"action_type": " "}, {"action_type": "x" * 201}, {"cost_usd": float("nan")}]
)
def test_a_senseless_report_is_refused(catalog_app, wrong):
    with pytest.raises(InvalidInput):
        catalog_app.guidance.report(
            catalog_app.guidance.start("repair").run_id, **{"action_type": "a"} | wrong
        )


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("xaaaaa", "[a] 5 times"),
        ("ababab", "[a, b] 3 times"),
        ("abcabcabcabc", "[a, b, c] 4 times"),
    ],
)
def test_a_loop_is_named_with_its_true_count(catalog_app, steps, words):
    assert words in walk(catalog_app, steps)[-1].warning


@given(st.text("abc", max_size=20))
def test_a_warning_comes_exactly_when_the_run_ends_in_three_rounds(steps):
    loops = Loops()
    for step in steps:
        loops = loops.after(step)
    looping = any(len(steps) >= 3 * n and steps.endswith(steps[-n:] * 3) for n in range(1, 5))
    assert bool(loops.warning) == looping


def test_mistakes_in_a_catalog_are_reported_by_line(place):
    place.define("a.yml", "action_types:\n- name: look\n- name: look\n- description: x\n")
    place.define("b.yml", "action_types:\n- name: look\n- name: look\n")
    place.define("c.yml", "Action-Types:\n- name: look\n  suggestedNext: lok\n  tool: [x]\n")
    starter = ROOT / "adapters/starters/definitions/investigate.yml"
    survey = place.open(definitions=[place.definitions, starter]).workspace.library.survey()
    assert list(survey.found) == ["c", "investigate"]
    assert [(p.path[-5:], p.line, p.severity) for p in survey.problems] == [
        ("a.yml", 4, "error"),
        ("b.yml", 3, "error"),
        ("c.yml", 4, "warning"),
        ("c.yml", 3, "warning"),
    ]


def test_under_enforce_the_priors_offer_no_step_that_would_be_refused(catalog_app):
    walk(catalog_app, ["inspect", "wash"])
    assert "wash" in [each.action for each in walk(catalog_app, ["inspect"])[0].priors]
    (reply,) = walk(catalog_app, ["inspect"], mode="enforce")
    assert {each.action for each in reply.priors} - {"END"} == {"adjust", "test_ride"}
