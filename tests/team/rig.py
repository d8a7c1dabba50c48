"""Servers to test against, and the check that follows every fault."""

import json
import os
import socket
import subprocess
import time
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx2
from click.testing import CliRunner

from tests.support import ROOT, WAYPOST, Agent, of_type
from waypost.adapters.inbound.cli.root import waypost
from waypost.application.audit.service import audit

FULL = bool(os.environ.get("WAYPOST_TEST_FULL"))
HTTP = httpx2.Client(timeout=60, trust_env=False)


def playbook(steps):
    return {"name": "Long", "steps": [{"id": f"s{n}", "prompt": "Go on."} for n in range(steps)]}


LONG = playbook(200)
EXPENSES = (ROOT / "adapters/starters/definitions/expenses.yml").read_text("utf-8")


def budget(category):
    return [{"type": "check_budget", "slots": {"category": category}}]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def skips(app):
    """The reason of every skip in the log, in order."""
    events = [record.event for record in app.workspace.records()]
    return [event.reason for event in of_type(events, "StepSkipped")]


def assert_each_once(app, acknowledged):
    """The log holds these notes and reasons once each, nothing else, and it passes an audit."""
    events = [record.event for record in app.workspace.records()]
    closed = [event.note for event in of_type(events, "ActionClosed")]
    skipped = [event.reason for event in of_type(events, "StepSkipped")]
    assert Counter(closed + skipped) == Counter(set(acknowledged))
    assert audit(app.workspace).problems == []
    assert sum(app.statistics.adherence().action_counts.values()) == len(closed)


def in_process(place, *arguments, typed=None):
    """The command line without the cost of a new interpreter. A traceback fails the test."""
    arguments = [*map(str, arguments), "--project", str(place.folder)]
    return CliRunner().invoke(waypost, arguments, typed, catch_exceptions=False)


def calling(tool, **arguments):
    """The body of a tool's call, for `post`."""
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def post(server, token=None, headers=(), suffix="", **request):
    """One call as curl would make it."""
    request = request or {"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}
    base = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    return HTTP.post(server.url + suffix, headers=base | bearer | dict(headers), **request)


class Replica:
    """A spawned `waypost serve --http` on a free port of loopback."""

    def __init__(self, process, log):
        self.process = process
        self._log = log

    @cached_property
    def url(self):
        def listening():
            assert self.process.poll() is None, self._log.read_text()
            return [line["url"] for line in self.log() if line["event"] == "listening"]

        return until(listening)[0]

    def log(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    @asynccontextmanager
    async def agent(self, token=None, **options):
        from mcp import Client
        from mcp.client.oauth import BearerAuth

        async with Client(self.url, auth=token and BearerAuth(token), **options) as client:
            yield Agent(client)


@contextmanager
def replica(folder, *arguments, program=(WAYPOST,)):
    command = [*program, "serve", "--http", "--port", "0", *map(str, arguments)]
    with (
        NamedTemporaryFile(dir=folder, suffix=".log") as log,
        subprocess.Popen(command, cwd=folder, stderr=log) as process,
    ):
        try:
            yield Replica(process, Path(log.name))
        finally:
            process.kill()
