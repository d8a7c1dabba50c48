import json

import pytest
from mcp.shared.exceptions import MCPError

from tests.fixtures.bots import behavior_folder, write, write_bot
from tests.fixtures.playbooks import Walk, define

pytestmark = pytest.mark.anyio
CORE = ["get_status", "finish_run", "get_adherence", "get_priors"]


async def test_a_toolset_is_listed_only_for_a_definition_or_an_open_run(place):
    async with place.serve() as agent:
        assert await agent.tools() == CORE
    book = define(place, "a", description="For trying things")
    walk = Walk(place.open())
    book.unlink()
    async with place.serve() as agent:
        listing = await agent.client.list_tools()
        assert len(listing.tools) == 9
        written = listing.model_dump_json(by_alias=True, exclude_none=True)
        assert len(written) < 6_000
        assert not any(word in written for word in ("$ref", "anyOf", "oneOf", "allOf"))
        assert "book (playbook) For trying things" in agent.client.instructions
        assert (await agent.call("get_next_step", run_id=walk.id, current_step=0))["step"][
            "id"
        ] == "a"


async def test_a_kinds_first_definition_works_at_once_and_the_status_asks_for_a_restart(place):
    async with place.serve() as agent:
        assert "restart" not in (await agent.call("get_status"))["message"]
        define(place, "a")
        write_bot(place.definitions, "C", actions=["build"])
        message = (await agent.call("get_status"))["message"]
        assert all(word in message for word in ("restart", '"book"', '"story_bot"'))
        assert (await agent.call("select_workflow", workflow_id="book"))["total_steps"] == 1
        assert (await agent.call("story_bot_tool"))["action"] == "build"
        assert await agent.tools() == CORE
    async with place.serve() as agent:
        assert "restart" not in (await agent.call("get_status"))["message"]


@pytest.mark.parametrize(("length", "warned"), [(29, 0), (30, 1), (43, 2)])
def test_check_warns_of_a_tool_name_that_clients_would_hide(place, length, warned):
    place.define("b/bot_config.json", {"name": "b" * length, "behaviors": ["plan"]})
    problems = place.json("check")["problems"]
    assert [(p["severity"], "Shorten" in p["message"]) for p in problems] == warned * [
        ("warning", True)
    ]


async def test_mistakes_get_a_refusal_that_says_what_would_work(place):
    define(place, "a", "b")
    place.define("broken.yml", "steps: [")
    async with place.serve() as agent:
        reply = await agent.refused("select_workflow", workflow="book")
        assert "workflow: no such argument" in reply["message"]
        assert "select_workflow(workflow_id, task?" in reply["message"]
        assert (
            "broken.yml:1"
            in (await agent.refused("select_workflow", workflow_id="broken"))["message"]
        )
        with pytest.raises(MCPError, match=r"get_next_step.*broken\.yml:1") as unknown:
            await agent.call("next_step")
        assert unknown.value.error.code == -32602
        assert (await agent.refused("select_workflow", workflow_id="book", task="x" * 1_000_001))[
            "limit"
        ] == "call_bytes"
        assert (await agent.refused("get_status", run_id="nope"))["error"] == "No such run"

        lenient = await agent.call(
            "select_workflow", workflow_id="book", available_context='["x"]', mode=None
        )
        reply = await agent.call("get_next_step", run_id=lenient["run_id"], current_step="1")
        assert reply["step"]["id"] == "b"
        nothing = await agent.call("get_available_workflows", task_description="knit socks")
        assert nothing["workflows"] == []


async def test_runs_definitions_statistics_and_rules_are_resources(place):
    define(place, "a")
    shape = behavior_folder(write_bot(place.definitions, "C", actions=["build"]), "C", "shape")
    rule = {"description": "Be brief", "examples": ["x" * 50_000]}
    write(shape / "rules/brief.json", rule)
    walk = Walk(place.open(), task="Try it")
    async with place.serve() as agent:

        async def read(uri):
            return json.loads((await agent.client.read_resource(uri)).contents[0].text)

        for resource in (await agent.client.list_resources()).resources:
            assert await read(resource.uri)
        assert (await read(f"waypost://runs/{walk.id}"))["task"] == "Try it"
        assert (await read("waypost://stats/book"))["runs"] == 1
        data = (await agent.call("story_bot_tool"))["data"]
        assert await read(data["whole_rules_resource"]) == [rule]
        with pytest.raises(MCPError, match="No run has the id"):
            await read("waypost://runs/nope")
