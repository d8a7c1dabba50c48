"""`serve --http` as its clients meet it."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import anyio
import httpx2
import pytest

from tests.bots import write_bot
from tests.postgres import PASSWORD
from tests.support import ROOT, Place, of_type
from tests.team.rig import HTTP, LONG, calling, in_process, is_listening, post, replica, until
from waypost.adapters.http.rate import RateLimit

pytestmark = pytest.mark.anyio

EXPENSES = (ROOT / "adapters/starters/definitions/expenses.yml").read_text("utf-8")


class Team:
    def __init__(self, stack, folder, url):
        self.place = stack.enter_context(Place(folder))
        self.place.define("long.yml", LONG)
        self.place.define("expenses.yml", EXPENSES)
        write_bot(self.place.definitions, "C", actions=["gather_context", "build_knowledge"])
        self.app = self.place.open(store=url)
        self.token = self.app.project.store.tokens.add
        self.token("first")
        flags = ("--store", url, "--allowed-host", "waypost.example.com")
        self.one, self.two = (stack.enter_context(replica(folder, *flags)) for _ in range(2))


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    """Two replicas on PostgreSQL, as they would stand behind a proxy."""
    with ExitStack() as stack:
        yield Team(stack, tmp_path_factory.mktemp("team"), postgres.fresh())


@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_any_replica_serves_any_call_and_the_token_is_the_actor(team, era):
    token = team.token(f"ada-{era}")
    async with team.one.agent(token, mode=era) as one, team.two.agent(token, mode=era) as two:
        for first, second in ((one, two), (two, one)):
            run_id = (await first.call("select_workflow", workflow_id="long"))["run_id"]
            for position, agent in enumerate([second, first, second]):
                reply = await agent.call("get_next_step", workflow_id="long", current_step=position)
                assert (reply["run_id"], reply["step"]["id"]) == (run_id, f"s{position}")
        skip = {"run_id": run_id, "reason": "private words", "request_id": "x" * 200}
        assert await one.call("skip_step", **skip) == await two.call("skip_step", **skip)
        await one.refused("skip_step", **skip | {"reason": "other"})

    assert {r.actor for r in team.app.workspace.records() if r.run_id == run_id} == {f"ada-{era}"}
    calls = [line for line in team.one.log() if line.get("run_id") == run_id]
    assert [(line["tool"], line["actor"], line.get("error")) for line in calls[-2:]] == [
        ("skip_step", f"ada-{era}", None),
        ("skip_step", f"ada-{era}", "Request id reused"),
    ]
    for secret in (token, PASSWORD, "private words"):
        assert secret not in str(team.one.log())


async def test_tokens_fall_into_each_others_runs_only_by_naming_them(team):
    async with team.one.agent(team.token("bo")) as bo, team.one.agent(team.token("cy")) as cy:
        his = (await bo.call("select_workflow", workflow_id="long", request_id="1"))["run_id"]
        refusal = await cy.refused("get_next_step", workflow_id="long", current_step=1)
        assert refusal["error"] == "No open run"
        assert (await cy.call("get_status"))["runs"] == []
        hers = (await cy.call("select_workflow", workflow_id="long", request_id="1"))["run_id"]
        assert hers != his
        for agent, run_id in ((bo, his), (cy, hers)):
            reply = await agent.call("get_next_step", current_step=0, request_id="2")
            assert reply["run_id"] == run_id
        assert (await cy.call("get_next_step", run_id=his, current_step=1))["run_id"] == his


def budget(category):
    return [{"type": "check_budget", "slots": {"category": category}}]


async def test_each_token_has_its_own_conversation_ids_and_takes_over_anothers_by_run_id(team):
    di_token, ed_token = team.token("di"), team.token("ed")
    async with (
        team.one.agent(di_token) as di,
        team.two.agent(di_token) as di_elsewhere,
        team.one.agent(ed_token) as ed,
    ):
        hers = await di.call("dialogue_turn", conversation_id="c1", commands=budget("meals"))
        assert (await ed.call("dialogue_turn", conversation_id="c1"))["slots"] == {}
        his = await ed.call("dialogue_turn", conversation_id="c1", commands=budget("travel"))
        assert his["run_id"] != hers["run_id"]
        again = await di_elsewhere.call("dialogue_turn", conversation_id="c1")
        assert (again["run_id"], again["slots"]) == (hers["run_id"], {"category": "meals"})

        for agent, named in ((di, "c1"), (ed, hers["run_id"])):
            [run] = (await agent.call("get_status", run_id=hers["run_id"]))["runs"]
            assert run["next_call"]["arguments"]["conversation_id"] == named
        result = [{"type": "action_result", "outputs": {"left": 7}}]
        taken = await ed.call("dialogue_turn", conversation_id=hers["run_id"], commands=result)
        assert taken["messages"] == ["The meals budget has 7 euros left."]

        other_kind = (await ed.call("select_workflow", workflow_id="long"))["run_id"]
        new = await ed.call("dialogue_turn", conversation_id=other_kind, commands=budget("meals"))
        assert new["run_id"] != other_kind


async def test_an_actor_keeps_a_conversation_with_and_without_the_token_of_that_name(team):
    local = team.place.open(store=team.app.settings.store, actor="flo").dialogues
    begun_locally = local.turn("local", budget("meals")).run_id
    async with team.one.agent(team.token("flo")) as flo, team.one.agent(team.token("gus")) as gus:
        assert (await flo.call("dialogue_turn", conversation_id="local"))["run_id"] == begun_locally
        assert (await gus.call("dialogue_turn", conversation_id="local"))["slots"] == {}
        served = await flo.call("dialogue_turn", conversation_id="far", commands=budget("travel"))
    assert local.turn("far").run_id == served["run_id"]


async def test_erasing_finds_a_tokens_conversation_and_never_guesses_between_two(team):
    def erase(name):
        return in_process(team.place, "erase", name, "--yes", "--store", team.app.settings.store)

    async with team.one.agent(team.token("hal")) as hal, team.two.agent(team.token("ivy")) as ivy:
        await hal.call("dialogue_turn", conversation_id="only", commands=budget("meals"))
        assert erase("only").exit_code == 0
        assert (await hal.call("dialogue_turn", conversation_id="only"))["status"] == "erased"

        turn = {"conversation_id": "both", "commands": budget("meals")}
        his, hers = [(await agent.call("dialogue_turn", **turn))["run_id"] for agent in (hal, ivy)]
        assert f"{his} (by hal), {hers} (by ivy)" in erase("both").stderr
        assert erase(hers).exit_code == 0
        assert (await hal.call("dialogue_turn", conversation_id="both"))["status"] == "waiting"
        assert (await ivy.call("dialogue_turn", conversation_id="both"))["status"] == "erased"


async def test_tokens_share_a_bots_run_and_naming_the_action_closes_it_once(team):
    async with team.one.agent(team.token("jo")) as jo, team.two.agent(team.token("kim")) as kim:
        assert len({(await agent.call("story_bot_tool"))["run_id"] for agent in (jo, kim)}) == 1
        for agent in (kim, jo):
            await agent.call("story_bot_close_current_action", action="gather_context")
        assert (await jo.call("story_bot_tool"))["action"] == "build_knowledge"


async def test_a_read_only_token_reads_everything_and_changes_nothing(team):
    run_id = team.app.playbooks.select("long").run_id
    head = team.app.workspace.log.head()
    async with team.two.agent(team.token("dashboard", read_only=True)) as reader:
        assert (await reader.call("get_status", run_id=run_id))["runs"][0]["run_id"] == run_id
        assert run_id in (await reader.client.read_resource("waypost://runs")).contents[0].text
        assert await reader.tools() == [
            *("get_status", "get_adherence", "get_priors", "get_available_workflows")
        ]
        refusal = await reader.refused("finish_run", run_id=run_id, outcome="success")
        assert refusal["error"] == "Read-only caller"
    assert team.app.workspace.log.head() == head


def test_only_a_live_token_with_a_known_host_and_origin_gets_in(team):
    token = team.token("leaver")
    assert post(team.one, token, {"Host": "waypost.example.com"}).status_code == 200
    assert post(team.one, token, suffix="/").status_code == 200
    for status, header in (
        (421, {"Host": "other.example.com"}),
        (403, {"Origin": "https://other.example.com"}),
    ):
        refusal = post(team.one, token, header)
        assert refusal.status_code == status
        assert "--allowed-host" in refusal.json()["error"]["message"]
    team.app.project.store.tokens.revoke("leaver")
    for wrong in (None, "wp_guess", token):
        refusal = post(team.two, wrong, {"X-Forwarded-For": "192.0.2.7"})
        assert refusal.status_code == 401
        assert "waypost token add" in refusal.json()["error"]["message"]
        assert ("revoked" in refusal.text) == bool(wrong)
    assert HTTP.get(team.one.url.replace("/mcp", "/health")).json() == {"status": "ok"}
    assert any(line.get("client") == "192.0.2.7" for line in team.two.log())
    assert any("other.example.com" in line["event"] for line in team.one.log())


async def test_a_body_past_the_limit_is_refused_by_name_and_a_bad_one_is_no_crash(team):
    token = team.token("wordy")
    for body in (b" " * 10_000_000, iter([b" " * 100_000] * 100)):
        refusal = post(team.one, token, content=body)
        assert refusal.status_code == 413
        assert "'call_bytes' of 1,000,000" in refusal.json()["error"]["message"]
    for body in (b"", b"{", b"\xff\xfe", b"[" * 100_000, b'{"jsonrpc": "2.0"}'):
        assert post(team.one, token, content=body).status_code == 400
    async with team.one.agent(token) as agent:
        await agent.call("get_next_step", workflow_id="long", current_step=0, note="x" * 990_000)
        for text in ("a\0b", "a" * 10_000):
            await agent.refused("get_priors", definition=text)
            await agent.refused("get_next_step", current_step=1, request_id="\0", run_id=text)


def test_loopback_is_open_until_the_first_token_and_each_token_has_its_own_rate(place):
    (place.folder / ".waypost/config.toml").write_text("[limits]\ncalls_per_second = 1\n")
    with replica(place.folder) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert post(server).status_code == 200
        added = place.cli("token", "add", "eager")
        assert str(place.store) in added.stderr
        eager = added.stdout.strip()
        calm = place.json("token", "add", "calm", "--read-only")["token"]
        until(lambda: post(server).status_code == 401)

        refusal = until(lambda: (r := post(server, eager)).status_code == 429 and r)
        assert "'calls_per_second' of 1" in refusal.json()["error"]["message"]
        assert refusal.headers["Retry-After"] == "1"
        assert ("rate exceeded", "eager") in [(n["event"], n.get("actor")) for n in server.log()]
        assert post(server, calm).status_code == 200
        until(lambda: post(server, eager).status_code == 200)

        place.cli("token", "revoke", "eager")
        listed = place.json("token", "list")["tokens"]
        assert [(t["name"], t["read_only"], t["revoked"]) for t in listed] == [
            ("calm", True, False),
            ("eager", False, True),
        ]
        assert all(calm.encode() not in f.read_bytes() for f in place.store.parent.glob("events*"))


def test_the_rate_allows_a_burst_of_one_second_and_saves_up_no_more():
    now = [0.0]
    rate = RateLimit(4, lambda: now[0])
    for now[0], allowed in ((0, 4), (0.5, 2), (100, 4)):
        assert sum(rate.allows("ada") for _ in range(10)) == allowed


@pytest.mark.parametrize(
    ("flags", "token", "code", "message"),
    [
        ("--http --host 0.0.0.0", False, 1, "token add NAME`) and the name that clients use"),
        ("--http --host ::", True, 1, "needs the name that clients use"),
        ("--http --host 0.0.0.0 --allowed-host a.example", False, 1, "needs a bearer token"),
        ("--http --allowed-host a.example", False, 1, "needs a bearer token"),
        ("--http --allowed-host https://a.example", True, 2, "is no host name"),
        ("--http --allowed-host *", True, 2, "is no host name"),
        ("--port 80", True, 2, "need --http"),
    ],
)
def test_an_unprotected_address_is_refused_before_it_is_bound(
    place, monkeypatch, flags, token, code, message
):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would bind"))
    tokens = place.open().project.store.tokens
    tokens.add("ada")
    if not token:
        tokens.revoke("ada")
    done = in_process(place, "serve", *flags.split())
    assert done.exit_code == code
    assert message in done.stderr


def test_a_port_in_use_is_named(team):
    port = httpx2.URL(team.one.url).port
    refusal = team.place.cli("serve", "--http", "--port", port, code=1).stderr
    assert f"Cannot listen on 127.0.0.1:{port}" in refusal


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
            "from waypost.adapters.http import service; service.DRAIN_SECONDS = 0.1\n"
            "from waypost.adapters.cli.root import waypost; waypost()"
        )
        program = (sys.executable, "-c", impatient)
        with replica(place.folder, "--handlers", "slow.py", program=program) as server:
            with self.begin_a_turn(place, server):
                server.process.send_signal(signal.SIGTERM)
                assert server.process.wait(60) == 0
            assert [call["tool"] for call in server.log()[-1]["unfinished"]] == ["dialogue_turn"]
            assert "Traceback" not in str(server.log())
        assert place.open().dialogues.turn("c").status == "outcome_unknown"
