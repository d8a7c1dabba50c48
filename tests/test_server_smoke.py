"""The quick suite's one pass through the real server. tests/e2e/ has the thorough ones."""

import shutil

import pytest

from tests.fixtures.bots import write_bot
from tests.fixtures.every_kind import HANDLERS, STARTERS
from tests.fixtures.routines import simulating
from tests.fixtures.servers import budget

GATED = "steps: [{id: fix, prompt: Fix it., verify: {files: [proof]}, approval: required}]"


@pytest.mark.anyio
async def test_an_mcp_client_takes_a_run_of_each_kind_through_a_spawned_server(place, tmp_path):
    for name in ("definitions/expenses", "definitions/investigate", "simulation/help-the-cook"):
        shutil.copy(STARTERS / f"{name}.yml", place.definitions)
    place.define("gated.yml", GATED)
    write_bot(place.definitions, "C", actions=["gather", "render"])
    game = tmp_path / "game"

    with simulating(game):
        async with place.serve("--bridge", game, "--handlers", HANDLERS) as agent:
            reply = await agent.call("select_workflow", workflow_id="gated", begin=True)
            reply = await agent.call("get_next_step", ticket=reply["ticket"])
            assert reply["closed"]["result"] == "failed"
            (place.folder / "proof").touch()
            reply = await agent.call("get_next_step", ticket=reply["ticket"])
            assert reply["waiting_for"] == "approval"
            place.cli("approve", reply["run_id"], "--yes")
            reply = await agent.call("get_next_step", ticket=reply["ticket"])
            assert reply["status"] == "finished"

            await agent.call("story_bot_tool")
            closed = await agent.call("story_bot_close_current_action")
            assert (closed["completed_action"], closed["next_action"]) == ("gather", "render")

            guided = await agent.call("start_guided_run", catalog="investigate", task="Why?")
            for step in ("frame", "gather"):
                reply = await agent.call("report_action", run_id=guided["run_id"], action_type=step)
            assert reply["followed"]

            turn = await agent.call("dialogue_turn", conversation_id="c", commands=budget("meals"))
            assert "600" in turn["messages"][0]

            assert (await agent.call("execute_routine", routine="help-the-cook"))["success"]

    kinds = sorted(run.kind for run in place.open().runs.listing().runs)
    assert kinds == ["bot", "catalog", "dialogue", "playbook", "routine"]
    assert place.json("audit")["ok"]
