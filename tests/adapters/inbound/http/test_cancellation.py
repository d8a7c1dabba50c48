"""What cancels a call over HTTP, in each revision of the protocol."""

import anyio
import pytest

from tests.fixtures.project import Place
from tests.fixtures.routines import Bench, Game, step
from tests.fixtures.servers import HTTP, calling, post, replica, until

pytestmark = pytest.mark.anyio
OLDER = {"MCP-Protocol-Version": "2025-11-25", "Accept": "application/json, text/event-stream"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("game"))
    game.start()
    with Place(tmp_path_factory.mktemp("project")) as place:
        bench = Bench(place, game)
        with replica(place.folder, "--bridge", game.folder) as server:
            yield bench, server
            assert [line for line in server.log() if line["level"] == "error"] == []
    game.stop()


def define(bench, name):
    """A routine that goes on until the player is on plane 7. It gives a reader of its status."""
    bench.game.published.clear()
    bench.define(step(f"SAY {name}", await_condition="plane:7", timeout_ms=60_000), name=name)
    return lambda: status_of(bench.app.runs.status(bench.app.runs.listing(name).runs[0].run_id))


def status_of(report):
    return report.runs[0].outcome or report.runs[0].details["status"]


def session(server):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    reply = post(server, json={"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
    return OLDER | {"Mcp-Session-Id": reply.headers["Mcp-Session-Id"]}


def cancel(server, headers):
    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    return post(server, headers=headers, json=notice).status_code


@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_a_call_that_the_sdks_client_gives_up_pauses_its_routine(served, era):
    bench, server = served
    status = define(bench, era)
    async with server.agent(mode=era) as agent:
        async with anyio.create_task_group() as group:
            group.start_soon(agent.client.call_tool, "execute_routine", {"routine": era})
            await anyio.to_thread.run_sync(until, lambda: f"SAY {era}" in bench.game.heard)
            group.cancel_scope.cancel()
        await anyio.to_thread.run_sync(until, lambda: status() != "running", 15)
    assert status() == "waiting"


def test_an_older_client_without_a_session_id_cancels_and_its_stream_ends(served):
    bench, server = served
    status, call = define(bench, "bare"), calling("execute_routine", routine="bare")
    with HTTP.stream("POST", server.url, headers=OLDER, json=call) as stream:
        until(lambda: "SAY bare" in bench.game.heard)
        assert cancel(server, OLDER) == 202
        assert b'"code":-32800' in stream.read()
    until(lambda: status() == "waiting")


def test_neither_a_dropped_connection_nor_anothers_notice_cancels_an_older_clients_call(served):
    bench, server = served
    status, own = define(bench, "dropped"), session(server)
    call = calling("execute_routine", routine="dropped")
    with HTTP.stream("POST", server.url, headers=own, json=call):
        until(lambda: "SAY dropped" in bench.game.heard)
    assert cancel(server, session(server)) == 202
    assert cancel(server, own | {"Origin": "https://other.example.com"}) == 403
    bench.routines.send_command("SAY wait", await_condition="plane:7", timeout_ms=300)
    bench.game.published["player"] = {"location": {"x": 0, "y": 0, "plane": 7}}
    until(lambda: status() != "running")
    assert status() == "success"


async def test_a_cancelled_look_at_a_silent_program_frees_the_bridge(served):
    bench, server = served
    bench.game.manner.silent = True
    async with server.agent() as agent:
        async with anyio.create_task_group() as group:
            group.start_soon(agent.client.call_tool, "get_dialogue", {"timeout_ms": 600_000})
            await anyio.to_thread.run_sync(until, lambda: "SCAN_WIDGETS" in bench.game.heard)
            await anyio.sleep(0.2)
            group.cancel_scope.cancel()
        bench.game.manner.silent = False
        assert (await agent.call("send_command", command="SAY next"))["success"]
