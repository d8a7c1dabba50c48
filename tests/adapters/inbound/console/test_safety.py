import re

import pytest

from tests.fixtures.consoles import Visitor, words
from tests.fixtures.playbooks import lead
from tests.fixtures.project import of_type
from tests.fixtures.servers import HTTP, calling, post, replica
from tests.fixtures.stores import on_disk

GATE = "steps: [{id: review, prompt: Show it., approval: required}]"
TEAM = "waypost.example.com"


@pytest.fixture
def agent(place):
    agent = lead(place, GATE, task="A private task")
    agent.close()
    return agent


def approvers(agent):
    records = agent.app.workspace.runs.events(agent.id)
    return [record.actor for record in records if record.type == "ApprovalGranted"]


def signed_in(app, secret, status=200):
    visitor = Visitor(app, TEAM)
    reply = visitor.client.post("/ui/sign-in", data={"secret": secret, "back": "//elsewhere"})
    assert (reply.status_code, reply.url.host) == (status, TEAM)
    return visitor


def test_without_the_key_no_route_shows_or_changes_anything(place, agent):
    stranger = Visitor(place.open(), sign_in=False)
    stranger.get("?key=wrong", 401)
    head = agent.app.workspace.log.max_notification_id()
    for route in stranger.site.routes():
        path = re.sub(r"{.*?}", "1", route.path.replace("{run}", agent.id))
        method = "POST" if "POST" in route.methods else "GET"
        reply = stranger.client.request(method, path)
        assert reply.status_code in (401, 404) and "private" not in reply.text, path
    assert agent.app.workspace.log.max_notification_id() == head


def test_the_key_leaves_the_address_and_its_cookie_outlives_a_restart(place, agent):
    first = Visitor(place.open(), sign_in=False)
    key = first.site.access.key
    reply = first.client.get(f"/ui/runs?state=open&key={key}", follow_redirects=False)
    assert reply.headers["location"] == "/ui/runs?state=open"
    assert "HttpOnly" in reply.headers["set-cookie"] and key not in reply.headers["set-cookie"]
    submit, second = first.form(), Visitor(place.open(), sign_in=False)
    second.get(f"?key={key}", 401)
    second.client.cookies = first.client.cookies
    submit(by=second, does="approve")
    for secret in (key, *first.client.cookies.values()):
        assert secret.encode() not in on_disk(place.store)
    for other in (Visitor(place.open(actor="another"), sign_in=False), Visitor(place.open(), TEAM)):
        other.client.headers["Authorization"] = (
            f"Bearer {next(iter(first.client.cookies.values()))}"
        )
        other.get("", 401)


def test_another_site_or_port_cannot_read_or_answer(place, agent):
    person = Visitor(place.open())
    submit = person.form()
    assert person.client.get("/ui/", headers={"Host": "elsewhere.example"}).status_code == 421
    for origin in ("https://elsewhere.example", "http://127.0.0.1:3000", "null"):
        submit(403, {"Origin": origin}, does="approve")
    for csrf in ("", "é", "0" * 64):
        assert "nothing was applied" in submit(403, does="approve", csrf=csrf)
    submit(413, does="approve", reason="x" * 1_100_000)
    assert approvers(agent) == []
    policy = person.client.get("/ui/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_on_a_teams_server_only_an_approver_answers_and_under_its_own_name(place, location):
    agent = lead(place, GATE, {"store": location}, task="A private task")
    agent.close()
    app = place.open(store=location, actor="server")
    tokens = app.project.store.tokens
    ada = signed_in(app, tokens.add("ada", approver=True))
    submit = ada.form()
    signed_in(app, "wp_wrong", 401)
    for name, read_only in (("bot", False), ("reader", True)):
        other = signed_in(app, tokens.add(name, read_only))
        assert "A private task" in other.read() and "/answer" not in other.get()
        csrf = re.search(r'name="csrf" value="(\w+)"', other.get())[1]
        assert "only an approver's" in submit(403, by=other, csrf=csrf, does="approve")
        ending = other.client.post(f"/ui/runs/{agent.id}/finish", data={"csrf": csrf})
        assert ending.status_code == 403
    submit(does="approve")
    assert approvers(agent) == ["ada"]
    tokens.revoke("ada")
    ada.get("", 401)


def test_serve_has_the_console_and_an_approvers_token_calls_no_changing_tool(place, agent):
    secret = place.json("token", "add", "ada", "--approver")["token"]
    assert "approver" in place.cli("token", "list").stdout
    with replica(place.folder) as server:
        address = server.url.replace("/mcp", "/ui/")
        assert HTTP.get(address).status_code == 401
        page = HTTP.get(address, headers={"Authorization": f"Bearer {secret}"})
        assert "A private task" in words(page.text)
        refused = post(
            server, secret, json=calling("finish_run", run_id=agent.id, outcome="failure")
        )
        assert '"isError":true' in refused.text
    assert not of_type(agent.events, "RunFinished")


def test_guessing_is_slowed_and_locks_nobody_out(place, agent):
    person = Visitor(place.open())
    person.get()
    guesses = (
        person.client.get("/ui/pulse", headers={"Authorization": f"Bearer s_{n}"})
        for n in range(2_000)
    )
    assert any(reply.status_code == 429 for reply in guesses)
    person.get()


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("runs/nothing", 404, "No run has the id"),
        ("runs?state=odd", 400, "must be one of"),
        ("runs?from=Tuesday", 400, "is no date"),
        ("runs?before=-1", 400, "whole number"),
        ("runs?before=999999999999&q=%00%ff&from=0002-01-01&to=9999-12-31", 200, "No run matches"),
        ("runs/RUN?at=999", 400, "has the versions 1 to"),
        ("runs/RUN/events/0", 404, "last event"),
        ("runs/RUN?page=99&step=none", 200, "No step"),
        ("?page=99", 200, "A private task"),
        ("processes/nothing", 404, "No definition is named"),
        ("nothing/at/all", 404, "no page"),
    ],
)
def test_a_wrong_address_gets_its_cause(place, agent, path, status, cause):
    assert cause in Visitor(place.open()).read(path.replace("RUN", agent.id), status)
