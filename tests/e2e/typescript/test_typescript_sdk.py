"""Every toolset through a second client, within the limits that real clients are known to have."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.fixtures.project import ROOT, WAYPOST
from tests.fixtures.servers import in_process, replica

HERE = Path(__file__).parent
READ_ONLY = {
    "get_status",
    "get_adherence",
    "get_priors",
    "get_available_workflows",
    "get_command_response",
}

pytestmark = pytest.mark.skipif(
    not (HERE / "node_modules").is_dir() and not os.environ.get("CI"),
    reason="needs the TypeScript SDK: run `npm install` in tests/e2e/typescript",
)


class Relay:
    def __init__(self, process):
        self.process = process
        self.called = set()

    def ask(self, method, params=None):
        print(json.dumps({"method": method, "params": params}), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        assert reply["faults"] == []
        return reply.get("result")

    def call(self, tool, /, refused=False, **arguments):
        self.called.add(tool)
        result = self.ask("callTool", {"name": tool, "arguments": arguments})
        (block,), reply = result["content"], result["structuredContent"]
        assert result.get("isError", False) == refused, block["text"]
        # Some clients show only the text and others only the structure.
        if tool == "claim_step":
            assert reply["ticket"] in block["text"] and reply["step"]["prompt"] in block["text"]
        else:
            keys = reply.keys() - ({"ticket", "ready", "outcome"} if "ticket" in reply else set())
            assert all(re.search(rf"^{key}: ", block["text"], re.MULTILINE) for key in keys)
        assert len(block["text"]) < 20_000
        return reply


@contextmanager
def relay(**target):
    line = ["node", HERE / "relay.mjs", json.dumps(target)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(line, encoding="utf-8", **pipes) as process:
        yield Relay(process)
    assert process.returncode == 0


@pytest.fixture
def flags(place):
    """A project with all five kinds, and the simulated game on its bridge."""
    starters = ROOT / "adapters" / "starters"
    for name in ("fix-a-bug.yml", "investigate.yml", "expenses.yml"):
        shutil.copy(starters / "definitions" / name, place.definitions)
    place.define("crew/bot_config.json", {"name": "crew", "behaviors": ["shape"]})
    bridge = str(place.folder / "game")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([WAYPOST, "simulate", bridge], **quiet) as game:
        game.stderr.readline()  # it says when it is ready
        yield ["--bridge", bridge]
        game.terminate()


def test_every_tool_works_with_the_first_sdk_over_stdio(place, flags):
    server = {"command": WAYPOST, "args": ["serve", *flags], "cwd": str(place.folder)}
    with relay(major=1, stdio=server) as client:
        use_everything(client)


def test_every_tool_works_with_the_second_sdk_over_http_where_doctor_reaches_too(place, flags):
    token = json.loads(in_process(place, "token", "add", "ann", "--json").stdout)["token"]
    with replica(place.folder, *flags) as server:
        with relay(major=2, url=server.url, token=token) as client:
            assert client.ask("getNegotiatedProtocolVersion") >= "2026-07-28"
            use_everything(client)
        for given, code in ((token, 0), ("wrong", 1)):
            headers = {"Authorization": f"Bearer {given}"}
            entry = {"type": "http", "url": server.url, "headers": headers}
            (place.folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"waypost": entry}}))
            done = in_process(place, "doctor")
            assert done.exit_code == code and token not in done.output, done.output
    assert {run.actor for run in place.open().runs.listing().runs} == {"ann"}


def use_everything(client):
    assert 0 < len(client.ask("getInstructions").encode()) <= 2_048
    tools = client.ask("listTools")["tools"]
    assert len(tools) <= 40, "Cursor's limit"
    for tool in tools:
        check_listing(tool)
    for walk in (playbook_and_core, bot, catalog, dialogue, routine):
        walk(client)
    assert client.called == {tool["name"] for tool in tools}
    assert client.ask("listTools")["tools"] == tools, "Codex never lists again"
    assert [prompt["name"] for prompt in client.ask("listPrompts")["prompts"]] == ["fix-a-bug"]
    prompt = client.ask("getPrompt", {"name": "fix-a-bug", "arguments": {"task": "Log in"}})
    assert "Log in" in prompt["messages"][0]["content"]["text"]
    assert client.ask("listResourceTemplates")["resourceTemplates"]
    for resource in client.ask("listResources")["resources"]:
        (content,) = client.ask("readResource", {"uri": resource["uri"]})["contents"]
        assert json.loads(content["text"])


def check_listing(tool):
    name, hints, schema = tool["name"], tool["annotations"], tool["inputSchema"]
    assert re.fullmatch(r"[a-z][a-z0-9_]*", name)
    assert len(f"mcp__waypost__{name}") <= 63 and len(f"waypost{name}") < 60
    assert 0 < len(tool["description"].encode()) <= 2_048
    assert hints["readOnlyHint"] == (name in READ_ONLY), "true skips the user's prompt"
    assert isinstance(hints["openWorldHint"], bool)
    assert hints["readOnlyHint"] or isinstance(hints["destructiveHint"], bool)
    Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object"
    check_flat(schema, name)


def check_flat(schema, where):
    assert not schema.keys() & {"$ref", "$defs", "anyOf", "oneOf", "allOf"}, where
    assert isinstance(schema.get("type"), str), where
    if schema["type"] == "array":
        check_flat(schema["items"], f"{where}[]")
    for key, inner in schema.get("properties", {}).items():
        check_flat(inner, f"{where}.{key}")


def playbook_and_core(client):
    (offer,) = client.call("get_available_workflows", task_description="a bug")["workflows"]
    # Claude Code may send a list as JSON text.
    plan = client.call("select_workflow", workflow_id=offer["id"], available_context='["log"]')
    run = {"run_id": plan["run_id"]}
    assert client.call("get_next_step", **run, current_step=0)["step"]["id"] == "reproduce"
    skip = {**run, "reason": "Known 🐛", "request_id": "once"}
    assert client.call("skip_step", **skip) == client.call("skip_step", **skip)
    (status,) = client.call("get_status")["runs"]
    assert status["skip_reasons"] == {"reproduce": "Known 🐛"}
    assert status["details"]["context"] == ["log"]
    client.call("get_next_step", **run, current_step=3)
    assert client.call("get_next_step", **run, current_step=4)["status"] == "waiting"
    refusal = client.call("finish_run", refused=True, **run, outcome="success")
    assert refusal["error"] == "Approval required"
    assert client.call("finish_run", **run, outcome="abandoned")["outcome"] == "abandoned"
    assert 0 < client.call("get_adherence", **run)["adherence"] < 1
    assert client.call("get_priors", definition=offer["id"])["next"]
    assert "no such argument" in client.call("get_status", refused=True, run="x")["message"]
    shared = {"run_id": client.call("select_workflow", workflow_id=offer["id"])["run_id"]}
    assert client.call("claim_step", **shared, worker="one")["step"]["id"] == "reproduce"
    client.call("finish_run", **shared, outcome="abandoned")


def bot(client):
    assert client.call("crew_tool")["data"]["requires_confirmation"]
    client.call("crew_shape_tool", parameters='{"confirm": true}')
    assert client.call("crew_close_current_action")["next_action"] == "gather_context"


def catalog(client):
    run = client.call("start_guided_run", catalog="investigate", task="Why is it slow?")
    framed = client.call("report_action", run_id=run["run_id"], action_type="frame")
    suggested = framed["recommended"][0]
    assert client.call("report_action", run_id=run["run_id"], action_type=suggested)["followed"]


def dialogue(client):
    idle = client.call("dialogue_turn", conversation_id="c", commands=[])
    flow = next(a for a in idle["available_actions"] if a not in ("help", "cancel", "restart"))
    begun = client.call("dialogue_turn", conversation_id="c", commands=[{"type": flow}])
    assert begun["flow"] == flow and begun["waiting_for"]


def routine(client):
    patient = {"timeout_ms": 30_000}
    walk = {"command": "GOTO 10 10 0", "await_condition": "location:10,10"}
    assert client.call("send_command", **walk, **patient)["success"]
    assert client.call("query_nearby", name_filter="cook", **patient)["npcs"]
    talk = {"command": "INTERACT_NPC Cook Talk-to", "await_condition": "dialogue"}
    assert client.call("send_command", **talk, **patient)["success"]
    assert client.call("scan_widgets", **patient)["count"]
    options = client.call("get_dialogue", **patient)["options"]
    assert "What's wrong?" in [option["text"] for option in options]
    assert client.call("click_text", text="What's wrong?", **patient)["success"]
    assert client.call("click_continue", **patient)["success"]
    assert client.call("get_command_response", **patient)["status"] == "success"
    client.call("save_routine", name="greet")
    assert client.call("execute_routine", routine="greet", timeout_ms=50_000)["success"]
