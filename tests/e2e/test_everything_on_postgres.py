"""Each tool and command on PostgreSQL, and a log that moves between the stores unchanged."""

import json
import re

import pytest

from tests.fixtures.bots import write_bot
from tests.fixtures.postgres import PASSWORD
from tests.fixtures.project import ROOT
from tests.fixtures.routines import simulating
from tests.fixtures.servers import in_process, replica

pytestmark = pytest.mark.anyio


async def use_every_tool(agent):
    used = set()

    async def call(tool, **arguments):
        used.add(tool)
        return await agent.call(tool, **arguments)

    await call("get_available_workflows")
    run = {"run_id": (await call("select_workflow", workflow_id="gated", task="a\0b"))["run_id"]}
    await call("get_next_step", **run, current_step=0)
    await call("skip_step", **run, reason="Not needed")
    assert (await call("get_next_step", **run, current_step=2))["status"] == "waiting"
    assert (await call("claim_step", **run))["waiting_for"] == "approval"

    for tool in ("tool", "shape_tool", "close_current_action", "prioritization_tool"):
        await call(f"story_bot_{tool}")
    guided = (await call("start_guided_run", catalog="investigate", task="Why?"))["run_id"]
    await call("report_action", run_id=guided, action_type="frame")
    await call("finish_run", run_id=guided, outcome="success")
    for conversation in ("kept", "erased"):
        claim = {"type": "start_flow", "flow_name": "check_budget"}
        await call("dialogue_turn", conversation_id=conversation, commands=[claim])

    [cook] = (await call("query_nearby", radius=10, name_filter="cook"))["npcs"]
    talk = f"INTERACT_NPC {cook['name']} {cook['actions'][0]}"
    await call("send_command", command=talk, await_condition="dialogue")
    await call("click_text", text=(await call("get_dialogue"))["options"][0]["text"])
    for tool in ("click_continue", "scan_widgets", "get_command_response"):
        await call(tool)
    await call("save_routine", name="ask")
    assert (await call("execute_routine", routine="look"))["success"]

    for tool in ("get_status", "get_adherence"):
        await call(tool)
    await call("get_priors", definition="gated")
    assert used == set(await agent.tools())
    return run["run_id"]


async def test_every_tool_and_command_works_and_a_backup_moves_the_log_both_ways(
    place, postgres, tmp_path, monkeypatch
):
    url, game = postgres.fresh(), tmp_path / "game"
    monkeypatch.setenv("WAYPOST_STORE", url)
    monkeypatch.chdir(place.folder)
    for name in ("expenses.yml", "investigate.yml"):
        place.define(name, (ROOT / "adapters/starters/definitions" / name).read_text("utf-8"))
    steps = [{"id": "a", "prompt": "Go."}, {"id": "b", "prompt": "Ask.", "approval": "required"}]
    place.define("gated.yml", {"steps": steps})
    place.define("look.yml", "steps: [{action: QUERY_NPCS}]")
    write_bot(place.definitions, "C", actions=["gather_context", "build_knowledge"])
    (place.folder / "past.csv").write_text("run_id,action\n1,a\n1,b\n2,a\n2,c\n3,a\n3,b\n")

    def cli(*arguments, typed=None):
        done = in_process(place, *arguments, typed=typed)
        assert done.exit_code == 0, done.output
        assert PASSWORD not in done.output
        return done.stdout

    with simulating(game), replica(place.folder, "--bridge", game) as server:
        async with server.agent() as agent:
            run_id = await use_every_tool(agent)
        assert {line["tool"] for line in server.log() if line.get("run_id")} >= {
            *("story_bot_tool", "report_action", "dialogue_turn", "execute_routine")
        }
        server.process.terminate()
        assert server.process.wait(60) == 0
        cli("run", "look", "--bridge", game)

    app = place.open()
    cli("reject", run_id, "--reason", "Not yet", "--yes")
    assert [app.playbooks.next_step(run_id, 2).status for _ in range(2)] == ["step", "waiting"]
    cli("approve", run_id, "--yes")
    cli("finish", run_id[:6], "--outcome", "abandoned")
    cli("chat", "expenses", typed="Check the travel budget\n")
    cli("erase", "erased", "--yes")
    cli("import", "past.csv", "--name", "past")
    cli("export", "tables")
    cli("report", "report.html")
    cli("audit", "--rebuild")
    cli("check")
    assert "PostgreSQL. Open runs" in in_process(place, "doctor").output
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(place.folder)}
    assert "story_bot" in place.cli("hook", input=json.dumps(event)).stdout

    def readings(*store):
        commands = ("audit", "runs", "stats", "diff", "priors past", f"replay {run_id}")
        return [cli(*words.split(), "--json", *store) for words in (*commands, "evaluate past")]

    original, laptop, again = readings(), tmp_path / "laptop.db", postgres.fresh()
    for source, target in ((url, laptop), (laptop, again)):
        cli("backup", "moving.db", "--store", source)
        cli("restore", "moving.db", "--store", target)
        assert readings("--store", target) == original
        assert place.open(store=target).workspace.keys.all() == app.workspace.keys.all()
    assert len(cli("log", "--json").splitlines()) == json.loads(original[0])["events"]
    assert not place.store.exists()


async def test_the_manuals_commands_move_a_laptops_log_to_a_served_store(
    place, postgres, monkeypatch
):
    start, move = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/team.md").read_text(), re.DOTALL)[:2]
    export, add, serve = map(str.split, start.splitlines())
    place.define("one.yml", {"steps": [{"id": "a", "prompt": "Go."}]})
    run_id = place.open().playbooks.select("one").run_id
    monkeypatch.chdir(place.folder)
    monkeypatch.setenv(export[1].partition("=")[0], postgres.fresh())

    for line in move.splitlines():
        assert in_process(place, *line.split()[1:]).exit_code == 0
    token = in_process(place, *add[1:]).stdout.strip()
    with replica(place.folder, *serve[2:]) as server:
        async with server.agent(token) as agent:
            assert (await agent.call("get_status", run_id=run_id))["runs"][0]["definition"] == "one"
