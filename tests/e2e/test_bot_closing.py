"""Every reply of the close tool, over MCP, in each layout.

Each state needs a bot with no run, so one server holds one bot for each.
"""

import json

import pytest

from tests.fixtures.bots import SIX, STATE_FILE, history, write, write_bot

pytestmark = pytest.mark.anyio

STATES = {
    "midway": ("shape.gather_context", []),
    "boundary": ("shape.validate_rules", []),
    "unconfirmed": ("shape.initialize_project", []),
    "again": ("shape.gather_context", ["shape.initialize_project", "shape.gather_context"]),
    "last": ("prioritization.validate_rules", []),
    "lost": ("shape.no_such_action", []),
    "idle": None,
}


def holds(reply, expected):
    assert {key: reply.get(key) for key in expected} == expected


@pytest.mark.parametrize("layout", "ABC")
async def test_closing_replies_as_specified_in_every_state(place, layout):
    files = {bot: place.folder / f"{bot}.{STATE_FILE[layout]}" for bot in STATES}
    for bot, state in STATES.items():
        write_bot(place.definitions, layout, bot)
        if state:
            done = [f"{bot}.{step}" for step in state[1]]
            write(files[bot], {"current_action": f"{bot}.{state[0]}", "completed_actions": done})
    lost = files["lost"].read_bytes()

    async with place.serve() as agent:
        holds(
            await agent.call("midway_close_current_action"),
            {
                "status": "completed",
                "completed_action": "gather_context",
                "next_action": "decide_planning_criteria",
                "message": "Action 'gather_context' marked complete. "
                "Transitioned to 'decide_planning_criteria'.",
            },
        )
        holds(
            await agent.call("boundary_close_current_action", parameters={}),
            {
                "status": "completed",
                "completed_action": "validate_rules",
                "completed_behavior": "shape",
                "next_behavior": "prioritization",
                "next_action": "initialize_project",
                "message": "Behavior 'shape' complete. "
                "Transitioned to behavior 'prioritization', action 'initialize_project'.",
            },
        )
        holds(
            await agent.refused("unconfirmed_close_current_action"),
            {
                "error": "Action requires confirmation",
                "current_action": "initialize_project",
                "message": "Action 'initialize_project' requires confirmation. "
                "Call the action tool with confirmation parameters first.",
            },
        )
        assert history(files["unconfirmed"]) == []
        assert (await agent.call("unconfirmed_tool"))["action"] == "initialize_project"

        assert (await agent.call("again_close_current_action"))["next_action"] == SIX[2]
        assert history(files["again"]) == [f"again.shape.{action}" for action in SIX[:2]]

        end = await agent.call("last_close_current_action")
        assert end["status"] == "completed"
        assert "All behaviors complete" in end["message"]
        assert "next_action" not in end
        assert await agent.call("last_close_current_action") == end

        assert (await agent.refused("idle_close_current_action"))[
            "error"
        ] == "No active workflow found"
        assert (await agent.refused("lost_close_current_action"))[
            "error"
        ] == "Cannot determine current action"
        assert files["lost"].read_bytes() == lost

    state = json.loads(files["boundary"].read_text())
    assert state["current_behavior"] == "boundary.prioritization"
    assert state["current_action"] == "boundary.prioritization.initialize_project"


async def test_all_three_kinds_of_tool_reach_an_action_and_only_two_are_listed(place):
    write_bot(place.definitions, "B")
    async with place.serve() as agent:
        listed = [name for name in await agent.tools() if name.startswith("story_bot")]
        assert listed == [
            "story_bot_tool",
            "story_bot_close_current_action",
            "story_bot_shape_tool",
            "story_bot_prioritization_tool",
        ]
        assert (await agent.call("story_bot_tool"))["data"]["requires_confirmation"] is True
        confirmed = await agent.call(
            "story_bot_shape_initialize_project", parameters='{"confirm": true}'
        )
        assert (confirmed["action"], confirmed["data"]["requires_confirmation"]) == (SIX[0], False)
        await agent.call("story_bot_close_current_action")
        reply = await agent.call("story_bot_shape_tool", action="gather_context")
        assert "Own gather_context." in reply["data"]["instructions"]
        assert "reviewed" in reply["message"]
    async with place.serve("--expand-bot-tools") as agent:
        assert "story_bot_prioritization_render_output" in await agent.tools()
        assert (await agent.call("story_bot_shape_tool"))["action"] == "gather_context"


@pytest.mark.anyio
async def test_bots_and_behaviors_named_in_another_script_each_have_their_tools(place):
    for folder, name in enumerate(["故事", "設計"]):
        place.define(f"{folder}/bot_config.json", {"name": name, "behaviors": ["需求", "设计"]})
    async with place.serve() as agent:
        tools = [name for name in await agent.tools() if name.endswith("_tool")]
        replies = [await agent.call(name) for name in tools]
    assert all(name.isascii() for name in tools)
    assert len(tools) == 6
    assert len({(reply["run_id"], reply["behavior"]) for reply in replies}) == 4
