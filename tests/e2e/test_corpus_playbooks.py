import pytest

from tests.fixtures.project import shared

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_a_client_walks_all_nine_workflows_to_the_end(place, era):
    async with place.serve("--definitions", shared("corpus/playbooks"), mode=era) as agent:
        workflows = (await agent.call("get_available_workflows"))["workflows"]
        assert len(workflows) == 9
        for workflow in workflows:
            plan = await agent.call("select_workflow", workflow_id=workflow["id"])
            handed_out, position = [], 0
            while True:
                reply = await agent.call(
                    "get_next_step", workflow_id=workflow["id"], current_step=position
                )
                if reply["status"] == "finished":
                    break
                assert "left_out" not in reply
                handed_out.append(reply["step"]["id"])
                position = reply["next_step"]
            assert handed_out == [step["id"] for step in plan["steps"] if step["will_run"]]
            assert reply["summary"]["completed"] == handed_out
        assert (await agent.call("get_adherence"))["adherence"] == 1.0


async def test_plans_and_ranking_on_real_files(place):
    async with place.serve("--definitions", shared("corpus/playbooks")) as agent:
        found = await agent.call("get_available_workflows", task_description="fix a bug in login")
        assert found["workflows"][0]["id"] == "quick-fix"

        for arguments, steps, rate in [
            ({}, 14, 100),
            ({"available_context": ["simple_feature"]}, 12, 86),
            ({"strict": True}, 1, 7),
        ]:
            plan = await agent.call(
                "select_workflow", workflow_id="feature-development", **arguments
            )
            assert (plan["total_steps"], plan["executable_steps"]) == (14, steps)
            assert plan["execution_rate"] == rate

        plan = await agent.call(
            "select_workflow", workflow_id="quick-fix", available_context=["issue_description"]
        )
        for position in range(4):
            reply = await agent.call("get_next_step", run_id=plan["run_id"], current_step=position)
        assert reply["step"]["id"] == "execute-tests"
        assert reply["step"]["missing_context"] == ["implemented_fix"]
