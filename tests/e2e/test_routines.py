"""Real processes on both sides: the server or the command line, and `waypost simulate`."""

import json
import re
import shutil
import signal
import subprocess
import sys

import anyio
import pytest

from tests.fixtures.manual import blocks
from tests.fixtures.project import ROOT, WAYPOST
from tests.fixtures.routines import simulating, wait_for

pytestmark = pytest.mark.anyio

TOOLS = {
    "send_command", "get_command_response", "scan_widgets", "get_dialogue", "click_text",
    "click_continue", "query_nearby", "execute_routine", "save_routine",
}  # fmt: skip
FOREVER = "steps: [{action: QUERY_NPCS}, {action: WAIT, timeout_ms: 3600000}]"


def start(place, *arguments):
    command = [WAYPOST, "run", *map(str, arguments), "--json"]
    return subprocess.Popen(command, cwd=place.folder, stdout=subprocess.PIPE, text=True)


async def test_an_agent_builds_a_routine_that_survives_a_kill_at_every_step(place, tmp_path):
    game = tmp_path / "game"
    with simulating(game, "--delay-ms", 40) as heard:
        async with place.serve("--bridge", game) as agent:
            assert set(await agent.tools()) >= TOOLS
            [cook] = (await agent.call("query_nearby", radius=10, name_filter="cook"))["npcs"]
            talk = f"INTERACT_NPC {cook['name']} {cook['actions'][0]}"
            assert (await agent.call("send_command", command=talk, await_condition="dialogue"))[
                "success"
            ]
            option = (await agent.call("get_dialogue"))["options"][0]
            clicked = await agent.call("click_text", text=option["text"])
            assert (clicked["clicked"], clicked["widget_id"]) == (
                "What's wrong?",
                option["widget_id"],
            )
            assert not (await agent.call("click_text", text="No such option"))["success"]
            assert (await agent.call("click_continue"))["success"]
            assert (await agent.call("get_command_response"))["command"] == "CLICK_CONTINUE"
            await agent.refused("send_command", command="ONE\nTWO")
            commands = (await agent.call("save_routine", name="ask"))["commands"]
            assert commands == [line for line in heard() if "No such" not in line]

            told, before = [], len(heard())

            async def listen(done, total, message):
                told.append(message)

            result = await agent.client.call_tool(
                "execute_routine", {"routine": "ask"}, progress_callback=listen
            )
            assert (result.structured_content["success"], heard()[before:]) == (True, commands)
            assert told[0] == "Step 1 passed: QUERY_NPCS"
        assert place.json("check")["problems"] == []

        app = place.open(bridge=str(game))
        for reached in range(1, len(commands) + 1):
            before = len(heard())
            with start(place, "ask", "--bridge", game) as process:
                wait_for(lambda at=before + reached: len(heard()) >= at)
                process.kill()
            wait_for(lambda: not (game / "manny_command.txt").exists())
            app.routines.send_command("QUERY_INVENTORY", timeout_ms=60_000)
            run_id = app.runs.listing("ask").runs[0].run_id
            report = app.routines.execute_routine(run_id=run_id)
            if report.in_doubt:
                choice = "skip" if report.in_doubt.command in heard()[before:] else "resend"
                report = app.routines.execute_routine(run_id=run_id, in_doubt=choice)
            assert report.success
            assert [line for line in heard()[before:] if line != "QUERY_INVENTORY"] == commands


async def test_a_client_follows_cancels_and_ends_a_long_run(place, game):
    place.define("long.yml", FOREVER)
    async with place.serve("--bridge", game.folder) as agent:

        async def until(status):
            while (run := (await agent.call("get_status"))["runs"][0])["status"] != status:
                await anyio.sleep(0.02)
            return run

        report = await agent.call("execute_routine", routine="long", timeout_ms=1)
        assert (report["status"], report["next_call"]["tool"]) == ("running", "get_status")
        await anyio.to_thread.run_sync(wait_for, lambda: game.heard)
        with anyio.move_on_after(0.3):
            await agent.call("execute_routine", run_id=report["run_id"])
        going_on = (await until("waiting"))["next_call"]
        await agent.call(going_on["tool"], **going_on["arguments"], timeout_ms=1)
        await until("running")
        await agent.call("finish_run", run_id=report["run_id"], outcome="abandoned")
    assert game.heard == ["QUERY_NPCS"]


def test_the_tools_are_there_only_with_a_bridge(place):
    from waypost.adapters.inbound.mcp.toolbox import Toolbox

    place.define("long.yml", FOREVER)
    assert not TOOLS & {tool.name for tool in Toolbox(place.open()).listing}


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupt_pauses_a_run_that_no_second_process_could_drive(place, game):
    place.define("long.yml", FOREVER)
    with start(place, "long", "--bridge", game.folder) as process:
        try:
            wait_for(lambda: game.heard)
            run_id = place.open().runs.listing().runs[0].run_id
            second = place.json("run", "--resume", run_id, "--bridge", game.folder, code=1)
        finally:
            process.send_signal(signal.SIGINT)
        report = json.loads(process.stdout.read())
    assert (second["error"], process.returncode) == ("Run in use", 1)
    assert (report["run_id"], report["success"], report["stop_reason"]) == (
        run_id,
        False,
        "cancelled",
    )
    assert "only for a catalog" in place.cli("run", "long", "--task", "x", code=2).stderr


def test_the_starter_and_the_manuals_examples_run(place, game):
    shutil.copy(ROOT / "adapters/starters/simulation/help-the-cook.yml", place.definitions)
    page = (ROOT / "docs/routines.md").read_text("utf-8")
    place.define("shrimps.yml", re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    app = place.open(bridge=str(game.folder))
    assert app.workspace.library.survey().problems == []
    assert app.routines.execute_routine("help-the-cook").success
    done = place.cli("run", "shrimps", "--bridge", game.folder)
    assert ("succeeded" in done.stdout, "Step cook passed" in done.stderr) == (True, True)
    assert game.kitchen.items == ["Shrimps"] * 5

    program = re.search(r"```python\n(.*?)```", page, re.S)[1]
    program = program.replace('bridge="game"', f"bridge={str(game.folder)!r}")
    subprocess.run([sys.executable, "-c", program], cwd=place.folder, check=True)


def test_the_references_loop_stops_at_its_condition(place, game):
    page = "docs/routine-reference.md"
    place.define("stock.yml", blocks(page, "yaml")[0])
    words = blocks(page, "sh")[0].split()[1:]
    place.cli(*(game.folder if word == "game" else word for word in words))
    assert game.kitchen.items == ["Raw shrimps"] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="runs a POSIX shell")
def test_the_manuals_command_by_hand_is_answered(game):
    line = re.search(r"^echo .*", (ROOT / "docs/bridge.md").read_text("utf-8"), re.M)[0]
    subprocess.run(line, shell=True, cwd=game.folder.parent, check=True)
    wait_for(game.box.response.exists)
    assert json.loads(game.box.response.read_bytes())["result"]["name"] == "Cook"
