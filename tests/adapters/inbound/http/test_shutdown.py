"""`serve --http` when it is told to stop."""

import json
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import anyio
import httpx2
import pytest

from tests.fixtures.project import of_type
from tests.fixtures.servers import EXPENSES, budget, calling, is_listening, replica, until

pytestmark = pytest.mark.anyio


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
async def test_told_to_stop_it_answers_the_calls_in_progress_and_exits_cleanly(place):
    check = "echo >> begun; while [ ! -e release ]; do sleep 0.02; done"
    steps = [{"id": "a", "prompt": "Do it.", "verify": {"command": check}}]
    place.define("slow.yml", {"name": "Slow", "steps": steps})
    begun, replies = place.folder / "begun", []

    async def close_the_step(era):
        async with server.agent(mode=era) as agent:
            await agent.tools()
            run_id = (await agent.call("select_workflow", workflow_id="slow"))["run_id"]
            await agent.call("get_next_step", run_id=run_id, current_step=0)
            replies.append(await agent.call("get_next_step", run_id=run_id, current_step=1))

    def stop_mid_call():
        until(lambda: begun.exists() and begun.read_text() == "\n\n")
        server.process.send_signal(signal.SIGTERM)
        until(lambda: not is_listening(httpx2.URL(server.url).port))
        (place.folder / "release").touch()

    with replica(place.folder, "--allow-verify") as server:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(close_the_step, "auto")
            tasks.start_soon(close_the_step, "legacy")
            await anyio.to_thread.run_sync(stop_mid_call)
        assert [reply["status"] for reply in replies] == ["finished"] * 2
        assert server.process.wait(60) == 0
        assert server.log()[-1]["event"] == "stopped"


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
class TestToldToStopWhileAHandlerRuns:
    HANDLER = """
import pathlib, time

def look_up_budget():
    pathlib.Path("begun").touch()
    while not pathlib.Path("release").exists():
        time.sleep(0.02)
    return {"left": 7}

ACTIONS = {"look_up_budget": look_up_budget}
"""

    @pytest.fixture(autouse=True)
    def _project(self, place):
        place.define("expenses.yml", EXPENSES)
        (place.folder / "slow.py").write_text(self.HANDLER)

    def begin_a_turn(self, place, server):
        """Gives the open connection, with the handler running."""
        url = httpx2.URL(server.url)
        client = HTTPConnection(url.host, url.port)
        call = calling("dialogue_turn", conversation_id="c", commands=budget("meals"))
        headers = {"Accept": "*/*", "Content-Type": "application/json"}
        client.request("POST", url.path, json.dumps(call), headers)
        until((place.folder / "begun").exists)
        return closing(client)

    def test_it_records_the_result_even_if_the_client_has_left(self, place):
        with replica(place.folder, "--handlers", "slow.py") as server:
            with self.begin_a_turn(place, server):
                server.process.send_signal(signal.SIGTERM)
            with pytest.raises(subprocess.TimeoutExpired):
                server.process.wait(1)
            (place.folder / "release").touch()
            assert server.process.wait(60) == 0
            assert server.log()[-1]["unfinished"] == []
        assert len(of_type(place.events(), "ActionAnswered")) == 1

    def test_it_exits_without_one_that_never_returns_and_names_the_call(self, place):
        impatient = (
            "from waypost.adapters.inbound.http import service; service.DRAIN_SECONDS = 0.1\n"
            "from waypost.adapters.inbound.cli.root import waypost; waypost()"
        )
        program = (sys.executable, "-c", impatient)
        with replica(place.folder, "--handlers", "slow.py", program=program) as server:
            with self.begin_a_turn(place, server):
                server.process.send_signal(signal.SIGTERM)
                assert server.process.wait(60) == 0
            assert [call["tool"] for call in server.log()[-1]["unfinished"]] == ["dialogue_turn"]
            assert "Traceback" not in str(server.log())
        assert place.open().dialogues.turn("c").status == "outcome_unknown"
