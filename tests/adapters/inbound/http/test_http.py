"""What `serve --http` lets in: addresses, hosts, tokens, sizes and rates."""

import socket

import anyio
import httpx2
import pytest

from tests.fixtures.servers import HTTP, in_process, post, replica, until
from waypost.adapters.inbound.http.health import Health
from waypost.adapters.inbound.http.rate import RateLimit

pytestmark = pytest.mark.anyio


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
        fault = ', error="invalid_token"' * bool(wrong)
        assert refusal.headers["WWW-Authenticate"] == f'Bearer realm="waypost"{fault}'
    assert HTTP.get(team.one.url.replace("/mcp", "/health")).json() == {"status": "ok"}
    assert any(line.get("client") == "192.0.2.7" for line in team.two.log())
    assert any("other.example.com" in line["event"] for line in team.one.log())


def test_a_foreign_origin_gets_403_whatever_else_is_wrong_and_uses_up_no_wrong_tokens(team):
    here = {"X-Forwarded-For": "192.0.2.10"}
    foreign = here | {"Origin": "https://page.example.com"}
    token = team.token("browser")
    assert post(team.two, token, foreign | {"Host": "page.example.com"}).status_code == 403
    assert {post(team.two, None, foreign).status_code for _ in range(40)} == {403}
    assert post(team.two, token, here | {"Origin": "https://waypost.example.com"}).is_success


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_there_is_no_stream_to_get_and_no_session_to_delete(team, revision):
    headers = {
        "Authorization": f"Bearer {team.token(revision)}",
        "Accept": "text/event-stream",
        "MCP-Protocol-Version": revision,
    }
    for method in ("GET", "DELETE"):
        assert HTTP.request(method, team.one.url, headers=headers).status_code == 405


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


def test_wrong_tokens_are_slowed_for_their_address_and_lock_out_no_working_one(team):
    token, new = team.token("steady"), team.token("newcomer")
    here, elsewhere = {"X-Forwarded-For": "192.0.2.8"}, {"X-Forwarded-For": "192.0.2.9"}
    assert post(team.one, token, here).status_code == 200
    refusal = until(lambda: (r := post(team.one, "wp_typo", here)).status_code == 429 and r, 20)
    assert "without a valid token" in refusal.json()["error"]["message"]
    assert post(team.one, token, here).status_code == 200
    assert post(team.one, "wp_typo", elsewhere).status_code == 401
    until(lambda: post(team.one, new, here).status_code == 200)


async def test_callers_of_health_share_one_query():
    queries = []
    health = Health(lambda: queries.append(1))
    async with anyio.create_task_group() as group:
        for _ in range(20):
            group.start_soon(health.answer, None)
    assert ((await health.answer(None)).status_code, len(queries)) == (200, 1)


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
