"""Real Apprise, against a receiver of the test's own on loopback."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from tests.fixtures.consoles import Visitor
from tests.fixtures.manual import blocks
from tests.fixtures.playbooks import lead
from tests.fixtures.servers import replica, until
from waypost.adapters.inbound.ticking import notifying
from waypost.domain.core.errors import InvalidInput

GATE = "steps: [{id: review, prompt: Show it., approval: required}]"
SECRET = "s3cret-t0ken"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heard.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if "slow" in self.path:
            self.server.released.wait()
        self.send_response(500 if "broken" in self.path else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.heard, server.released = [], Event()
        server.url = f"json://127.0.0.1:{server.server_port}/{SECRET}"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def settle(*servers):
    """Have each server send what is due, and wait until it has been delivered."""
    threads = [Thread(target=each.send_due) for each in servers]
    for step in (Thread.start, Thread.join):
        for thread in threads:
            step(thread)
    until(lambda: not any(r.is_busy for each in servers for r in each.receivers))


def test_one_wait_gives_one_notice_however_many_servers_run(place, location, hook):
    settings = {"store": location, "notify": hook.url}
    lead(place, GATE, settings, task="Before any server").close()
    servers = [place.open(**settings).project.notices for _ in range(4)]
    servers[0].link_to("http://127.0.0.1:9/ui/")
    agent, answered = lead(place, GATE, settings, task="Fix the tax"), lead(place, GATE, settings)
    agent.close(), answered.close(), answered.answer()
    settle(*servers)
    settle(*servers, place.open(**settings).project.notices)
    link = f"http://127.0.0.1:9/ui/inbox/{agent.id}?step=review"
    assert [(each["title"], each["message"]) for each in hook.heard] == [
        ("book waits for a person", f"Task: Fix the tax\nStep: review\n{link}")
    ]


def test_the_owner_picks_the_occasions_and_a_leaving_process_still_tells(place, hook):
    settings = {"notify": hook.url, "notify_on": ["failed"], "console_url": "https://w.example/ui"}
    with notifying(place.open(**settings)):
        lead(place, GATE).close()
        lead(place, "steps: [{id: a, prompt: A.}]").close()
        agent = lead(place, "steps: [{id: a, prompt: A., on_failure: stop}]")
        agent.fail()
    (heard,) = until(lambda: hook.heard)
    assert heard["title"] == "book failed"
    assert heard["message"] == f"Step: a\nhttps://w.example/ui/runs/{agent.id}"


def test_a_driver_that_leaves_at_a_gate_tells_of_it(driven, hook):
    driven.configure(f'notify = ["{hook.url}"]')
    driven.book("steps: [{id: ship, ask: What now?}, {id: b, prompt: Go.}]")
    driven.drive(code=1)
    assert "Step: ship" in until(lambda: hook.heard)[0]["message"]
    assert "waypost run --resume" in Visitor(driven.open()).form()(does="approve", value="Go")


def test_a_receiver_that_hangs_or_fails_holds_up_nothing_and_its_secret_stays_out(place, hook):
    urls = [f"{hook.url}/slow?rto=100", f"{hook.url}/broken", f"unheard://{SECRET}"]
    (place.folder / ".waypost/config.toml").write_text(f"notify = {json.dumps(urls)}")
    place.define("book.yml", GATE)
    with replica(place.folder) as server:
        assert server.url
        agent = lead(place, GATE)
        agent.close()
        until(lambda: len(hook.heard) == 2 and len(server.log()) == 3)
        assert agent.answer() == "finished" and not hook.released.is_set()
        assert sorted(line.get("cause", "") for line in server.log()) == [
            "",
            "A notice for notify URL 2 (json) was refused, or not answered in time.",
            "Apprise does not understand notify URL 3 (unheard).",
        ]
    assert "key" not in json.dumps(hook.heard)


def test_the_manuals_settings_are_read(place):
    (place.folder / ".waypost/config.toml").write_text(blocks("docs/notices.md", "toml")[0])
    assert place.open().settings.notify_on == ("waiting", "failed")


def test_a_wrong_setting_names_its_line_and_no_secret(place):
    text = f'notify = ["json://{SECRET}"]\nnotify_on = ["wating"]'
    (place.folder / ".waypost/config.toml").write_text(text)
    with pytest.raises(InvalidInput, match=r"config.toml:2: notify_on takes any of waiting"):
        place.open()
