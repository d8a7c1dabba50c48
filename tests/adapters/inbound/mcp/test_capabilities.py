"""Which clients are sent a form. The SDK's client cannot declare URLs alone, so these are raw."""

import json
import subprocess

import pytest

from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import WAYPOST
from tests.fixtures.servers import calling


@pytest.mark.parametrize(
    ("modes", "asked"), [({"url": {}}, False), ({}, True), ({"url": {}, "form": {}}, True)]
)
def test_a_form_goes_only_to_a_client_that_takes_forms(place, modes, asked):
    define(place, step("review", approval="required"))
    walk = Walk(place.open())
    walk.to(0)
    hello = {"protocolVersion": "2025-11-25", "capabilities": {"elicitation": modes}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([WAYPOST, "serve", "--elicit-approvals"], cwd=place.folder, **pipes) as p:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=p.stdin)

        send(id=0, method="initialize", params=hello)
        p.stdout.readline()
        send(method="notifications/initialized")
        send(**calling("get_next_step", run_id=walk.id, current_step=1))
        first = json.loads(p.stdout.readline())
        p.kill()
    if asked:
        assert first["method"] == "elicitation/create"
    else:
        assert first["result"]["structuredContent"]["status"] == "waiting"
