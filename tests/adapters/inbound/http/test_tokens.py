"""Whose runs a token reaches, and what it may do to them."""

import pytest

from tests.fixtures.postgres import PASSWORD
from tests.fixtures.servers import budget, in_process

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_any_replica_serves_any_call_and_the_token_is_the_actor(team, era):
    token = team.token(f"ada-{era}")
    async with team.one.agent(token, mode=era) as one, team.two.agent(token, mode=era) as two:
        for first, second in ((one, two), (two, one)):
            run_id = (await first.call("select_workflow", workflow_id="long"))["run_id"]
            for position, agent in enumerate([second, first, second]):
                reply = await agent.call("get_next_step", workflow_id="long", current_step=position)
                assert (reply["run_id"], reply["step"]["id"]) == (run_id, f"s{position}")
        skip = {"run_id": run_id, "reason": "private words", "request_id": "x" * 200}
        assert await one.call("skip_step", **skip) == await two.call("skip_step", **skip)
        await one.refused("skip_step", **skip | {"reason": "other"})

    assert {r.actor for r in team.app.workspace.records() if r.run_id == run_id} == {f"ada-{era}"}
    calls = [line for line in team.one.log() if line.get("run_id") == run_id]
    assert [(line["tool"], line["actor"], line.get("error")) for line in calls[-2:]] == [
        ("skip_step", f"ada-{era}", None),
        ("skip_step", f"ada-{era}", "Request id reused"),
    ]
    for secret in (token, PASSWORD, "private words"):
        assert secret not in str(team.one.log())


async def test_tokens_fall_into_each_others_runs_only_by_naming_them(team):
    async with team.one.agent(team.token("bo")) as bo, team.one.agent(team.token("cy")) as cy:
        his = (await bo.call("select_workflow", workflow_id="long", request_id="1"))["run_id"]
        refusal = await cy.refused("get_next_step", workflow_id="long", current_step=1)
        assert refusal["error"] == "No open run"
        assert (await cy.call("get_status"))["runs"] == []
        hers = (await cy.call("select_workflow", workflow_id="long", request_id="1"))["run_id"]
        assert hers != his
        for agent, run_id in ((bo, his), (cy, hers)):
            reply = await agent.call("get_next_step", current_step=0, request_id="2")
            assert reply["run_id"] == run_id
        assert (await cy.call("get_next_step", run_id=his, current_step=1))["run_id"] == his


async def test_each_token_has_its_own_conversation_ids_and_takes_over_anothers_by_run_id(team):
    di_token, ed_token = team.token("di"), team.token("ed")
    async with (
        team.one.agent(di_token) as di,
        team.two.agent(di_token) as di_elsewhere,
        team.one.agent(ed_token) as ed,
    ):
        hers = await di.call("dialogue_turn", conversation_id="c1", commands=budget("meals"))
        assert (await ed.call("dialogue_turn", conversation_id="c1"))["slots"] == {}
        his = await ed.call("dialogue_turn", conversation_id="c1", commands=budget("travel"))
        assert his["run_id"] != hers["run_id"]
        again = await di_elsewhere.call("dialogue_turn", conversation_id="c1")
        assert (again["run_id"], again["slots"]) == (hers["run_id"], {"category": "meals"})

        for agent, named in ((di, "c1"), (ed, hers["run_id"])):
            [run] = (await agent.call("get_status", run_id=hers["run_id"]))["runs"]
            assert run["next_call"]["arguments"]["conversation_id"] == named
        result = [{"type": "action_result", "outputs": {"left": 7}}]
        taken = await ed.call("dialogue_turn", conversation_id=hers["run_id"], commands=result)
        assert taken["messages"] == ["The meals budget has 7 euros left."]

        other_kind = (await ed.call("select_workflow", workflow_id="long"))["run_id"]
        new = await ed.call("dialogue_turn", conversation_id=other_kind, commands=budget("meals"))
        assert new["run_id"] != other_kind


async def test_an_actor_keeps_a_conversation_with_and_without_the_token_of_that_name(team):
    local = team.place.open(store=team.app.settings.store, actor="flo").dialogues
    begun_locally = local.turn("local", budget("meals")).run_id
    async with team.one.agent(team.token("flo")) as flo, team.one.agent(team.token("gus")) as gus:
        assert (await flo.call("dialogue_turn", conversation_id="local"))["run_id"] == begun_locally
        assert (await gus.call("dialogue_turn", conversation_id="local"))["slots"] == {}
        served = await flo.call("dialogue_turn", conversation_id="far", commands=budget("travel"))
    assert local.turn("far").run_id == served["run_id"]


async def test_erasing_finds_a_tokens_conversation_and_never_guesses_between_two(team):
    def erase(name):
        return in_process(team.place, "erase", name, "--yes", "--store", team.app.settings.store)

    async with team.one.agent(team.token("hal")) as hal, team.two.agent(team.token("ivy")) as ivy:
        await hal.call("dialogue_turn", conversation_id="only", commands=budget("meals"))
        assert erase("only").exit_code == 0
        assert (await hal.call("dialogue_turn", conversation_id="only"))["status"] == "erased"

        turn = {"conversation_id": "both", "commands": budget("meals")}
        his, hers = [(await agent.call("dialogue_turn", **turn))["run_id"] for agent in (hal, ivy)]
        assert f"{his} (by hal), {hers} (by ivy)" in erase("both").stderr
        assert erase(hers).exit_code == 0
        assert (await hal.call("dialogue_turn", conversation_id="both"))["status"] == "waiting"
        assert (await ivy.call("dialogue_turn", conversation_id="both"))["status"] == "erased"


async def test_tokens_share_a_bots_run_and_naming_the_action_closes_it_once(team):
    async with team.one.agent(team.token("jo")) as jo, team.two.agent(team.token("kim")) as kim:
        assert len({(await agent.call("story_bot_tool"))["run_id"] for agent in (jo, kim)}) == 1
        for agent in (kim, jo):
            await agent.call("story_bot_close_current_action", action="gather_context")
        assert (await jo.call("story_bot_tool"))["action"] == "build_knowledge"


async def test_a_read_only_token_reads_everything_and_changes_nothing(team):
    run_id = team.app.playbooks.select("long").run_id
    head = team.app.workspace.log.max_notification_id()
    async with team.two.agent(team.token("dashboard", read_only=True)) as reader:
        assert (await reader.call("get_status", run_id=run_id))["runs"][0]["run_id"] == run_id
        assert run_id in (await reader.client.read_resource("waypost://runs")).contents[0].text
        assert await reader.tools() == [
            *("get_status", "get_adherence", "get_priors", "get_available_workflows")
        ]
        refusal = await reader.refused("finish_run", run_id=run_id, outcome="success")
        assert refusal["error"] == "Read-only caller"
    assert team.app.workspace.log.max_notification_id() == head
