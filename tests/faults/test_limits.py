"""Every stated limit, at its value and past it, in a process with capped memory and CPU time.

`calls_per_second`, and `call_bytes` over HTTP, are in test_http.py.
WAYPOST_TEST_FULL=1 adds the cases that take many seconds.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.fixtures.project import WAYPOST, Agent, of_type
from tests.fixtures.servers import FULL, playbook
from tests.fixtures.sessions import SECRET, claude, sh
from waypost.adapters.outbound.formats.expressions.jinja import MAX_LENGTH, MAX_LEVELS
from waypost.domain.core.limits import Limits
from waypost.domain.expressions.values import MAX_DEPTH, MAX_SIZE

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's ulimit -d"),
]

MEGABYTES, CPU_SECONDS = 512, 30
CAPPED = ["-c", f'ulimit -d {MEGABYTES * 1024} && ulimit -t {CPU_SECONDS} && exec "$@"', "sh"]
LIMITS = Limits()
slow = pytest.mark.skipif(not FULL, reason="set WAYPOST_TEST_FULL=1 for the slow limits")


def nested(depth):
    return "[" * depth + "]" * depth


def capped(place, *arguments, code=0):
    command = ["sh", *CAPPED, WAYPOST, *map(str, arguments), "--json"]
    done = subprocess.run(command, cwd=place.folder, capture_output=True, text=True)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr[-2_000:]
    return json.loads(done.stdout)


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

    found = capped(place, "check", code=1)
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


def value(expression, **more):
    return {"id": "a", "value": expression} | more


def test_playbooks_at_each_limit_are_read_and_those_just_past_it_are_refused(place):
    place.define("prompt.md", "x" * 1_000_000)
    place.define("uses0.yml", one_step(""))
    for n in range(1, LIMITS.uses_depth):
        place.define(f"uses{n}.json", {"steps": [{"id": "a", "uses": f"uses{n - 1}"}]})
    for name, more in (("under", 0), ("over", 1)):
        shares = range(LIMITS.expanded_bytes // 1_000_000 - 1 + more)
        notes = [0] * (LIMITS.definition_values - 10 + more)
        books = {
            "expanded": {"steps": [{"id": f"s{n}", "prompt_file": "prompt.md"} for n in shares]},
            "values": {"steps": [{"id": "a", "prompt": "Go."}], "notes": notes},
            "uses": {"steps": [{"id": "a", "uses": "uses-under" if more else f"uses{n}"}]},
            "length": {"steps": [value("run.task or '".ljust(MAX_LENGTH - 1 + more, "x") + "'")]},
            "levels": {"steps": [value("run.task" + " | trim" * (MAX_LEVELS - 1 + more))]},
        }
        for limit, book in books.items():
            place.define(f"{limit}-{name}.json", book)
        padding = "x" * (LIMITS.definition_bytes // 10 - 100 + 100 * more)
        place.define(f"slow-{name}.yml", f"steps: [{{id: a, ask: Done?}}]\nnotes: {padding}")

    found = capped(place, "check", code=1)
    errors = {Path(p["path"]).stem: p for p in found["problems"] if p["severity"] == "error"}
    words = {
        "expanded": "'expanded_bytes'",
        "values": "'definition_values'",
        "uses": "'uses_depth'",
        "length": f"longer than {MAX_LENGTH:,} characters",
        "levels": f"more than {MAX_LEVELS} levels",
        "slow": "quote text",
    }
    assert errors.keys() == {f"{limit}-over" for limit in words}
    assert all(words[limit] in errors[f"{limit}-over"]["message"] for limit in words)
    assert {f"{limit}-under" for limit in words} <= {each["name"] for each in found["definitions"]}


async def test_runs_at_each_limit_go_on_and_those_just_past_it_are_told_why(place):
    (place.folder / ".waypost/config.toml").write_text("[limits]\nlease_seconds = 1\n")
    books = {
        "items": {"id": "a", "for_each": "inputs.a", "parallel": True, "prompt": "Do {{ item }}."},
        "output": {"id": "a", "prompt": "Go.", "returns": {"type": "string"}},
        "size": value("inputs.a | join(inputs.b) | length"),
        "depth": value("inputs.a | from_json | tojson | length"),
    }
    for name, step in books.items():
        place.define(f"{name}.json", {"inputs": {"a": {}, "b": {"default": ""}}, "steps": [step]})
    arguments = [*CAPPED, WAYPOST, "serve"]

    async with Client(StdioServerParameters(command="sh", args=arguments, cwd=place.folder)) as sdk:
        agent = Agent(sdk)

        def start(name, **inputs):
            return agent.call("select_workflow", workflow_id=name, inputs=inputs, begin=True)

        assert (await start("items", a=[0] * LIMITS.items))["status"] == "step"
        assert "'items'" in (await start("items", a=[0] * (LIMITS.items + 1)))["message"]

        held, output = await start("output", a=0), "x" * LIMITS.output_bytes
        refusal = await agent.refused("get_next_step", ticket=held["ticket"], output=f"{output}x")
        assert "'output_bytes'" in refusal["message"]
        taken = await agent.call("claim_step", run_id=held["run_id"], worker="late", wait_s=20)
        await agent.refused("get_next_step", ticket=held["ticket"], output=output)
        closed = await agent.call("get_next_step", ticket=taken["ticket"], output=output)
        assert closed["outcome"] == "success"

        between = "x" * (MAX_SIZE // 100)
        assert (await start("size", a=[""] * 90, b=between))["outcome"] == "success"
        assert "too large" in (await start("size", a=[""] * 101, b=between))["message"]
        assert (await start("depth", a=nested(MAX_DEPTH)))["outcome"] == "success"
        assert "levels deep" in (await start("depth", a=nested(MAX_DEPTH + 1)))["message"]


def test_a_driven_agent_is_held_to_its_time_and_a_long_answer_is_cut(driven):
    driven.configure("limits.agent_seconds = 1")
    driven.book("""
        steps:
          - {id: loud, prompt: '$ head -c 20000000 /dev/zero | tr -c x x', timeout: 1m}
          - {id: slow, prompt: $ sleep 600}
    """)
    loud, slow = capped(driven, "run", "book", code=1)["steps"]
    assert len(loud["note"]) <= LIMITS.output_bytes and "'output_bytes'" in loud["note"]
    assert "'agent_seconds'" in slow["note"]


def test_a_file_past_the_limit_on_imports_is_refused_unread(place):
    with place.define("past.csv", "run_id,action\n").open("ab") as sparse:
        sparse.truncate(LIMITS.import_bytes + 1)
    refusal = capped(place, "import", sparse.name, "--name", "past", code=1)
    assert refusal["limit"] == "import_bytes"


@slow
def test_a_session_just_under_the_limit_on_imports_is_read(place):
    """Long results make up its size, as they do in real sessions."""
    calls = LIMITS.import_bytes // 1_002_000
    with place.define("past.jsonl", "").open("w") as file:
        for n in range(calls):
            call = claude("s", [sh("ls")], ids=f"c{n}")
            file.write(call.replace(SECRET, "x" * 1_000_000))
    try:
        capped(place, "import", file.name, "--name", "past")
    finally:
        Path(file.name).unlink()
    assert len(of_type(place.events(), "ActionClosed")) == calls


LOOP = {"id": "loop", "for_each": "inputs.a | from_json"}


@slow
@pytest.mark.parametrize(
    ("step", "words"),
    [
        (LOOP | {"value": "item"}, ""),
        (LOOP | {"steps": [value("item", for_each=LOOP["for_each"])]}, "100,000 events"),
        (LOOP | {"value": "inputs.b"}, "25,000,000 bytes"),
    ],
    ids=["every item", "items of items", "a long output for each item"],
)
def test_a_loop_of_the_most_items_ends_though_it_never_waits(place, step, words):
    inputs = {"a": json.dumps([0] * LIMITS.items), "b": "x" * (LIMITS.output_bytes - 10)}
    declared = {name: {"default": given} for name, given in inputs.items()}
    place.define("book.json", {"inputs": declared, "steps": [step]})
    assert words in capped(place, "run", "book", code=int(bool(words)))["message"]
