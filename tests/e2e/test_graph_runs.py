"""The manual's playbook, from its plan to its pull request, and all that reads its log."""

import asyncio
import json
import os
import re
from collections import Counter
from contextlib import asynccontextmanager

import pytest
from pyarrow import parquet

from tests.fixtures.manual import stages_of_the_example
from tests.fixtures.playbooks import Lead, define, lead
from tests.fixtures.project import of_type
from tests.fixtures.servers import in_process, replica, until

STAGES, USED = stages_of_the_example()
INPUTS = {"slug": "tides $(touch hacked)", "risk": "high"}
TASKS = ["moon", "sun"]
HANDED = ["plan", "code[1]", "code[1]", "code[2]", "logic", "security"]
COMMANDS = {
    "pytest": "test -e tried || { touch tried; echo 1 failed; exit 1; }",
    "gh": 'printf "%s\\n" "$*" >> gh.log',
}


@pytest.fixture
def place(place, monkeypatch):
    """`pytest` fails the first time, and `gh` only notes how it was called."""
    place.define("change.json", STAGES[-1]), place.define("open-a-pr.json", USED)
    for name, script in COMMANDS.items():
        place.define(f"../bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    place.define(f"../../docs/plans/{INPUTS['slug']}.md", "A plan")
    monkeypatch.setenv("PATH", f"{place.folder}/.waypost/bin{os.pathsep}{os.environ['PATH']}")
    return place


def output_of(reply):
    return {"output": json.dumps(TASKS)} if reply["step"]["id"] == "plan" else {}


def assert_shipped(place, app, run_id):
    events = [record.event for record in app.workspace.runs.events(run_id)]
    closed = Counter(event.instance for event in of_type(events, "ActionClosed"))
    commands = ["test[1]", "test[1]", "test[2]", "ship", "pr.open", "pr.checks"]
    assert closed == Counter(HANDED + commands)
    assert app.runs.replay(run_id).outcome == "success"
    assert f"--title {INPUTS['slug']}\n" in (place.folder / "gh.log").read_text()
    assert not (place.folder / "hacked").exists()


@asynccontextmanager
async def doomed(place, agents=1):
    """Clients of a server that is killed as soon as they are done."""
    with replica(place.folder, "--allow-verify") as server:
        async with server.agent() as a, server.agent() as b, server.agent() as c:
            yield [a, b, c][:agents]


def test_the_example_is_clean_after_every_edit(place):
    for stage in STAGES:
        place.define("change.json", stage)
        assert place.open().workspace.library.survey().problems == []


@pytest.mark.anyio
async def test_one_agent_gets_to_the_end_with_the_server_killed_at_every_step(place):
    async with doomed(place) as [agent]:
        reply = await agent.call("select_workflow", workflow_id="change", inputs=INPUTS, begin=True)
    run_id, handed = reply["run_id"], []
    while reply["status"] != "finished":
        if reply["status"] == "step":
            handed.append(reply["step"]["instance"])
        else:
            assert in_process(place, "answer", run_id, "pr", "--yes").exit_code == 0
        async with doomed(place) as [agent]:
            reply = await agent.call("get_next_step", ticket=reply["ticket"], **output_of(reply))
    assert handed == HANDED
    assert_shipped(place, place.open(), run_id)


@pytest.mark.anyio
async def test_three_agents_share_the_work_with_the_server_killed_at_every_step(place):
    app, held, rounds = place.open(), [], []
    run_id = app.playbooks.select("change", inputs=INPUTS).run_id
    while True:
        async with doomed(place, 3) as agents:
            for agent, reply in zip(agents, held, strict=False):
                closed = await agent.call(
                    "get_next_step", ticket=reply["ticket"], **output_of(reply)
                )
                assert closed["status"] == "closed"
            claims = (each.call("claim_step", run_id=run_id) for each in agents)
            replies = await asyncio.gather(*claims) if held or not rounds else []
            if not replies:
                assert in_process(place, "answer", run_id, "pr", "--yes").exit_code == 0
                assert (await agents[0].call("claim_step", run_id=run_id))["status"] == "finished"
                break
        held = [reply for reply in replies if reply["status"] == "step"]
        rounds.append(sorted(reply["step"]["instance"] for reply in held))
    assert rounds == [*([each] for each in HANDED[:4]), HANDED[4:], []]
    assert_shipped(place, app, run_id)


@pytest.mark.anyio
async def test_any_replica_on_postgres_serves_any_call(place, postgres):
    url = postgres.fresh()
    app, flags = place.open(store=url), ("--store", url, "--allow-verify")
    with replica(place.folder, *flags) as one, replica(place.folder, *flags) as two:
        async with one.agent() as this, two.agent() as other:
            reply = await this.call(
                "select_workflow", workflow_id="change", inputs=INPUTS, begin=True
            )
            while reply["status"] != "finished":
                if reply["status"] == "waiting":
                    app.approvals.answer(app.approvals.pending(reply["run_id"]), value="pr")
                this, other = other, this
                call = {"ticket": reply["ticket"], **output_of(reply)}
                reply = await this.call("get_next_step", **call)
                again = await other.call("get_next_step", **call)
                assert again["status"] == reply["status"]
                assert again["step"] == reply["step"]
    assert_shipped(place, app, reply["run_id"])
    assert in_process(place, "audit", "--store", url).exit_code == 0


def test_a_command_that_a_crash_cut_short_is_started_again_and_the_log_says_so(place):
    place.define("book.yml", "steps: [{id: a, run: 'echo >> starts; test -e go || sleep 99'}]")
    run_id = place.open().playbooks.select("book").run_id
    with replica(place.folder, "--allow-verify") as server:

        async def begin():
            async with server.agent() as agent:
                call = asyncio.create_task(agent.call("claim_step", run_id=run_id))
                await asyncio.to_thread(until, (place.folder / "starts").exists)
                call.cancel()

        asyncio.run(begin())
    (place.folder / "go").touch()
    assert place.open(allow_verify=True).playbooks.claim(run_id).outcome == "success"
    assert [event.again for event in of_type(place.events(), "CommandStarted")] == [False, True]
    assert "cut short" in in_process(place, "log", run_id).output


def test_a_server_fires_a_timer_that_no_call_touches(place):
    agent = lead(place, "steps: [{id: a, prompt: A, timeout: 1s, on_failure: stop}]")
    with replica(place.folder):
        until(lambda: agent.run.outcome == "failure")


def test_everything_that_reads_the_log_understands_items_and_overlaps(place):
    agent = Lead(place.open(allow_verify=True), "change", inputs=INPUTS)

    def cli(*arguments, code=0):
        done = in_process(place, *arguments)
        assert done.exit_code == code, done.output
        return done.stdout

    agent.close(TASKS), agent.close(note="First try"), agent.close(), agent.close()
    worker = agent.app.playbooks.claim(agent.id)
    assert json.loads(cli("replay", agent.id, "--json"))["active_steps"] == ["logic", "security"]
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(place.folder)}
    assert r"at steps \"logic\", \"security\"" in place.cli("hook", input=json.dumps(event)).stdout
    agent.app.playbooks.next_step(ticket=worker.ticket), agent.close()
    assert agent.answer(value="keep") == "finished"

    assert "Failed 'test[1]'" in cli("log", agent.id)
    [stats] = json.loads(cli("stats", "change", "--json"))["definitions"]
    steps = {step["step"]: step for step in stats["steps"]}
    assert (stats["adherence"], steps["code"]["done"], steps["code"]["most_rounds"]) == (1, 3, 2)
    assert "disproved" not in cli("stats", "change")
    cli("audit", "--rebuild"), cli("diff", "change"), cli("report", place.folder / "report.html")
    cli("export", place.folder / "tables")
    rows = parquet.read_table(place.folder / "tables/steps.parquet").to_pylist()
    attempts = [(row["instance"], row["attempt"]) for row in rows if row["step"] == "code"]
    assert attempts == [("code[1]", 1), ("code[1]", 2), ("code[2]", 1)]

    plan, build, *rest = STAGES[-1]["steps"]
    place.define("change.json", STAGES[-1] | {"steps": [plan | {"timeout": "1h"}, build, *rest]})
    cli("diff", "change")
    place.define("change.json", STAGES[-1] | {"steps": [plan, build | {"when": "false"}, *rest]})
    assert "build" in cli("diff", "change", code=1)


def test_diff_follows_a_plain_list_that_gains_an_input_to_its_end(place):
    define(place, "a", "b")
    Lead(place.open()).walk()
    define(place, "a", "b", inputs={"size": {"default": 1}})
    assert "- Finished\n  + Finished as a success" in in_process(place, "diff", "book").stdout


@pytest.mark.anyio
async def test_a_reply_is_its_prompt_and_little_more_and_a_long_one_comes_in_parts(place):
    long = "".join(f"Line {n}\n" for n in range(4_000))
    optional = {"id": "b", "prompt": "B", "required": False, "on_failure": "continue"}
    define(place, "a", optional, {"id": "c", "prompt": long})
    async with place.serve() as agent:
        tool, arguments = "select_workflow", {"workflow_id": "book", "begin": True}
        for _ in "ab":
            result = await agent.client.call_tool(tool, arguments)
            reply = result.structured_content
            assert len(result.content[0].text) <= len(reply["step"]["prompt"]) + 140
            tool, arguments = "get_next_step", {"ticket": reply["ticket"]}
        reply = await agent.call(tool, **arguments)
        parts = int(re.search(r"in (\d+) parts", reply["message"])[1])
        rest = [
            await agent.call("get_status", run_id=reply["run_id"], part=n)
            for n in range(2, parts + 1)
        ]
    assert (
        "".join(each["prompt"] for each in (reply["step"], *(r["runs"][0] for r in rest)))
        == long.strip()
    )
