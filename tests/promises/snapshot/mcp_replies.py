"""The keys of every tool's structured replies, and of every form of resource."""

import json

from tests.promises.snapshot.keys import keys
from tests.promises.snapshot.project import BOT_ACTIONS

KINDS = ("playbook", "catalog", "dialogue", "routine")
"""The project has a definition named after each."""


async def visit(place, open_runs):
    replies, resources = set(), set()
    sample = {(run.kind, run.mode, run.waiting_for): run for run in open_runs}.values()
    async with place.serve(
        "--bridge", "game", "--bridge-request-ids", "--expand-bot-tools"
    ) as agent:

        async def call(tool, /, **arguments):
            result = await agent.client.call_tool(tool, arguments)
            reply = result.structured_content
            name = f"{tool}() refusing with {reply['error']!r}" if result.is_error else f"{tool}()"
            replies.update(keys(name, reply))
            return reply

        async def read(name, path):
            text = (await agent.client.read_resource(f"waypost://{path}")).contents[0].text
            resources.update(keys(f"waypost://{name}", json.loads(text)))

        await call("get_status")
        for run in sample:
            await call("get_status", run_id=run.run_id)
            await read("runs/{run_id}", f"runs/{run.run_id}")
        for toolset in (_playbook, _graph, _bot, _catalog, _dialogue, _routine):
            await toolset(call)
        for path in ("runs", "definitions", "stats"):
            await read(path, path)
        for definition in {run.definition for run in sample} | {"catalog"}:
            await read("stats/{name}", f"stats/{definition}")
        for kind, name in (*zip(KINDS, KINDS, strict=True), ("bot", "BOT")):
            await read(f"definitions/{{name}} of a {kind}", f"definitions/{name}")
        rules = (await call("BOT_tool"))["data"]["whole_rules_resource"]
        await read("definitions/{name}/{document}", rules.removeprefix("waypost://"))
    return replies, resources


async def _playbook(call):
    await call("get_available_workflows")
    terms = {"workflow_id": "playbook", "available_context": ["quiet"]}
    for more in ({"strict": True}, {"mode": "enforce"}, {}):
        run_id = (await call("select_workflow", **terms, **more))["run_id"]
        await call("get_next_step", run_id=run_id, current_step=0)
        await call("get_next_step", run_id=run_id, current_step=3)
    await call("get_next_step", run_id=run_id, current_step=4, result="failed")
    for position in (3, 4, 5):
        await call("get_next_step", run_id=run_id, current_step=position)
    await call("finish_run", run_id=run_id, outcome="success")
    run_id = (await call("select_workflow", **terms))["run_id"]
    await call("get_next_step", run_id=run_id, current_step=0)
    await call("skip_step", run_id=run_id, reason="Done before")
    await call("finish_run", run_id=run_id, outcome="abandoned")
    await call("get_status", run_id="unheard-of")


async def _graph(call):
    await call("select_workflow", workflow_id="graph")
    plan = await call("select_workflow", workflow_id="graph", inputs={"slug": "a"}, begin=True)
    await call("get_next_step", ticket=plan["ticket"], output="no list")
    lead = await call("get_next_step", ticket=plan["ticket"], output='["b", "c"]')
    worker = await call("claim_step", run_id=plan["run_id"], worker="w")
    for reply in (worker, lead):
        await call("get_next_step", ticket=reply["ticket"])
    await call("claim_step", run_id=plan["run_id"])
    await call("finish_run", run_id=plan["run_id"], outcome="abandoned")


async def _bot(call):
    await call("BOT_close_current_action")
    await call("BOT_tool", parameters={"confirm": True})
    for action in BOT_ACTIONS[1:]:
        await call("BOT_close_current_action")
        await call("BOT_BEHAVIOR_tool", action=action)
        await call("BOT_BEHAVIOR_ACTION" if action == "ACTION" else "BOT_tool")


async def _catalog(call):
    for _ in range(2):
        run_id = (await call("start_guided_run", catalog="catalog", task="It hangs"))["run_id"]
        for action_type in ("read", "try", "try", "try", "label", "done"):
            await call("report_action", run_id=run_id, action_type=action_type, cost_usd=0.5)
        await call("finish_run", run_id=run_id, outcome="success")
    await call("get_adherence", definition="catalog")
    await call("get_priors", definition="catalog", after=["read"])


async def _dialogue(call):
    for command in (
        {"type": "help"},
        {"type": "hire", "slots": {"size": "small", "days": 2}},
        {"type": "action_result", "error": "The desk is shut."},
        {"type": "action_result", "outputs": {"price": 24}},
        {"type": "unheard_of"},
        {"type": "affirm"},
        {"type": "action_result", "outputs": {"reference": "B-1"}},
    ):
        await call("dialogue_turn", conversation_id="tour", commands=[command])


async def _routine(call):
    await call("send_command", command="TALK", await_condition="dialogue")
    for tool in ("get_command_response", "scan_widgets", "get_dialogue", "query_nearby"):
        await call(tool)
    await call("click_text", text="Any work?")
    await call("click_continue")
    await call("save_routine", name="saved")
    await call("execute_routine", routine="routine")
