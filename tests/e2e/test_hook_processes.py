import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.fixtures.claude_code import Session, tool_use
from tests.fixtures.project import ROOT, WAYPOST, of_type

BOOK = "steps: [{id: look, prompt: Look.}, {id: mend, prompt: Mend.}]"


@pytest.mark.anyio
async def test_parallel_hooks_of_three_sessions_beside_a_server_lose_and_mix_nothing(place):
    place.define("fix.yml", BOOK)
    place.define("crew/bot_config.json", {"name": "crew", "behaviors": ["shape"]})
    async with place.serve() as agent:
        step = await agent.call("get_next_step", workflow_id="fix", current_step=0)
        action = await agent.call("crew_tool")
        Session(place, "ann").calls("get_next_step", json.dumps(step))
        Session(place, "bob").calls("crew_tool", json.dumps(action))
        tools = ["Read", "Grep", "Glob", "Bash"]
        sent = [tool_use(s, place.folder, tool) for tool in tools for s in ("ann", "bob", "cy")]
        with ThreadPoolExecutor(len(sent)) as pool:
            done = list(pool.map(lambda one: place.cli("hook", input=json.dumps(one)), sent))
        assert {each.stdout + each.stderr for each in done} == {""}
        closed = await agent.call("get_next_step", run_id=step["run_id"], current_step=1)
    assert closed["closed"]["evidence"] == "observed"
    app = place.open()
    (everyday,) = app.runs.listing("everyday").runs
    for run_id, name in (
        (step["run_id"], "ToolObserved"),
        (action["run_id"], "ToolObserved"),
        (everyday.run_id, "ActionClosed"),
    ):
        events = [record.event for record in app.workspace.runs.history(run_id)[1]]
        assert sorted(event.tool for event in of_type(events, name)) == sorted(tools)


def test_wrong_use_exits_0_since_2_would_block_the_agent(place):
    done = place.cli("hook", "--no-such-flag", input="{}")
    assert done.stdout == "" and done.stderr.startswith("waypost hook: wrong use")
    assert "always exits 0" in " ".join(place.cli("hook", "--help").stdout.split())


@pytest.mark.parametrize(("page", "shown"), [("setup", "The server answers"), ("hooks", "Read")])
def test_the_example_that_opens_the_manuals_page_works(tmp_path, page, shown):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    script = re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1]
    path = {"PATH": f"{Path(WAYPOST).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env=os.environ | path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert shown in done.stdout.partition("<your task>")[2]
