"""Every stated limit, at its value and far past it, in a process with capped memory and CPU time.

`calls_per_second`, and `call_bytes` over HTTP, are in test_http.py.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.fixtures.project import WAYPOST, Agent
from tests.fixtures.servers import playbook
from waypost.domain.core.limits import Limits

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's ulimit -d"),
]

MEGABYTES, CPU_SECONDS = 512, 30
CAPPED = ["-c", f'ulimit -d {MEGABYTES * 1024} && ulimit -t {CPU_SECONDS} && exec "$@"', "sh"]
LIMITS = Limits()


def nested(depth):
    return "[" * depth + "]" * depth


def one_step(rest):
    return "steps: [{id: a, prompt: Do it.}]\n" + rest


def test_definitions_at_each_limit_are_read_and_those_past_it_are_refused_by_name(place):
    doubling = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40))
    place.define("large.yml", one_step("notes: " + "x" * (LIMITS.definition_bytes - 100)))
    place.define("deep.yml", one_step("notes: " + nested(LIMITS.nesting - 1)))
    place.define("long.json", playbook(LIMITS.steps))
    with place.define("huge.yml", "").open("wb") as sparse:
        sparse.truncate(400 * LIMITS.definition_bytes)
    place.define("aliases.yml", one_step("k0: &k0 x\n" + doubling))
    place.define("deeper.yml", one_step("notes: " + nested(LIMITS.nesting)))
    place.define("deepest.yml", nested(2_000_000))
    place.define("deepest.json", nested(2_000_000))
    place.define("longer.json", playbook(LIMITS.steps + 1))
    place.define("longest.json", playbook(10 * LIMITS.steps))

    command = ["sh", *CAPPED, WAYPOST, "check", "--json"]
    done = subprocess.run(command, cwd=place.folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    found = json.loads(done.stdout)
    assert [definition["name"] for definition in found["definitions"]] == ["deep", "large", "long"]
    refused = {
        Path(p["path"]).name: re.search(r"limit '(\w+)'", p["message"])[1]
        for p in found["problems"]
    }
    assert refused == {
        **dict.fromkeys(["huge.yml"], "definition_bytes"),
        **dict.fromkeys(["aliases.yml", "longest.json"], "definition_values"),
        **dict.fromkeys(["deeper.yml", "deepest.yml", "deepest.json"], "nesting"),
        **dict.fromkeys(["longer.json"], "steps"),
    }


async def test_calls_at_each_limit_are_served_and_those_past_it_are_refused_by_name(place):
    (place.folder / ".waypost/config.toml").write_text("[limits]\nverify_seconds = 2\n")
    place.define("long.json", playbook(LIMITS.steps))
    for name, command in (
        ("slow", "sleep 600"),
        ("loud", "head -c 100000000 /dev/zero; sleep 600"),
    ):
        place.define(
            f"{name}.yml", {"steps": [{"id": "a", "prompt": "Go.", "verify": {"command": command}}]}
        )
    endless = [{"step": "again", "type": "set", "slots": {"n": 1}, "jump_to": "again"}]
    place.define("talk.yml", {"flows": {"spin": {"description": "Spin", "steps": endless}}})
    arguments = [*CAPPED, WAYPOST, "serve", "--allow-verify"]

    async with Client(StdioServerParameters(command="sh", args=arguments, cwd=place.folder)) as sdk:
        agent = Agent(sdk)
        run = {"run_id": (await agent.call("select_workflow", workflow_id="long"))["run_id"]}
        await agent.call("get_next_step", **run, current_step=0)
        note = "x" * (LIMITS.call_bytes - 100)
        last = await agent.call("get_next_step", **run, current_step=LIMITS.steps - 1, note=note)
        assert last["step"]["id"] == f"s{LIMITS.steps - 1}"
        await agent.call("get_status")
        await agent.call("get_priors", definition="long")

        refusal = await agent.refused("skip_step", **run, reason=10 * note)
        assert refusal["limit"] == "call_bytes"
        refusal = await agent.refused("get_status", run_id=json.loads(nested(LIMITS.nesting + 1)))
        assert refusal["limit"] == "nesting"
        turn = {"conversation_id": "c", "commands": [{"type": "spin"}]}
        assert "automatic_steps" in (await sdk.call_tool("dialogue_turn", turn)).content[0].text
        for name, limit in (("slow", "verify_seconds"), ("loud", "verify_output_bytes")):
            await agent.call("get_next_step", workflow_id=name, current_step=0)
            assert limit in str(await agent.call("get_next_step", workflow_id=name, current_step=1))
