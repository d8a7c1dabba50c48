"""What waypost lets an agent do when the driver has started it."""

import json
import os
import subprocess
import sys

import pytest

from tests.fixtures.claude_code import Session
from tests.fixtures.playbooks import define, step
from tests.fixtures.project import WAYPOST, of_type
from waypost.domain.core.errors import Refused


@pytest.fixture
def gate(place):
    """A run under enforce that waits for a person."""
    define(place, step("a", approval="required"), step("b"), mode="enforce")
    playbooks = place.open().playbooks
    begun = playbooks.select("book", begin=True)
    assert playbooks.next_step(ticket=begun.ticket).status == "waiting"
    return begun.run_id


@pytest.mark.parametrize(
    "command",
    [
        "approve RUN --yes",
        "reject RUN --yes --reason No",
        "answer RUN yes --yes",
        "retry RUN",
        "finish RUN --outcome abandoned",
        "token add agent",
    ],
)
def test_the_commands_that_are_for_a_person_refuse(place, gate, command, monkeypatch):
    before = place.events()
    monkeypatch.setenv("WAYPOST_DRIVEN", gate)
    assert place.json(*command.replace("RUN", gate).split(), code=1)["error"] == "Driven agent"
    assert place.json("runs")["runs"][0]["run_id"] == gate
    assert place.events() == before


def test_the_python_api_refuses_too(place, gate, monkeypatch):
    monkeypatch.setenv("WAYPOST_DRIVEN", gate)
    app = place.open()
    with pytest.raises(Refused, match="Do not start, move or answer"):
        app.approvals.answer(app.approvals.pending(gate))


@pytest.mark.parametrize("own_project", [True, False])
def test_the_mark_holds_for_a_child_that_was_not_given_it(place, gate, own_project):
    """Codex starts its MCP servers so. In another project the agent is free."""
    child = f"subprocess.run({[WAYPOST, 'approve', gate, '--yes', '--json']}, env={{}})"
    done = subprocess.run(
        [sys.executable, "-c", f"import subprocess; {child}"],
        env=os.environ | {"WAYPOST_DRIVEN": gate if own_project else "another"},
        cwd=place.folder,
        capture_output=True,
    )
    assert json.loads(done.stdout).get("error") == ("Driven agent" if own_project else None)


@pytest.mark.anyio
async def test_the_tools_read_but_start_and_move_nothing(place, gate):
    from mcp import Client, StdioServerParameters

    from tests.fixtures.project import Agent

    before, env = place.events(), {"WAYPOST_DRIVEN": gate}
    server = StdioServerParameters(command=WAYPOST, args=["serve"], cwd=place.folder, env=env)
    async with Client(server) as client:
        agent = Agent(client)
        assert (await agent.call("get_status"))["runs"][0]["run_id"] == gate
        for tool, arguments in {
            "select_workflow": {"workflow_id": "book"},
            "get_next_step": {"run_id": gate, "current_step": 1},
            "claim_step": {},
            "finish_run": {"run_id": gate, "outcome": "abandoned"},
        }.items():
            assert (await agent.refused(tool, **arguments))["error"] == "Driven agent"
    assert place.events() == before


def test_the_hooks_only_observe_and_guard(place, monkeypatch):
    define(place, step("a"), mode="enforce")
    run_id = place.open().playbooks.select("book", begin=True).run_id
    session = Session(place, "s1")
    session.takes_up(run_id)
    assert session.starts() and session.stops()
    before = len(place.events())
    monkeypatch.setenv("WAYPOST_DRIVEN", run_id)
    monkeypatch.setenv("WAYPOST_STEP", "a")
    assert session.starts() is None and session.stops() is None
    other = Session(place, "s2")
    other.takes_up(run_id)
    other.uses("Edit")
    monkeypatch.setenv("WAYPOST_DRIVEN_OBSERVED", "1")
    other.uses("Bash")
    (observed,) = added = place.events()[before:]
    assert of_type(added, "ToolObserved") and (observed.step, observed.tool) == ("a", "Edit")
    asked = {"hook_event_name": "PreToolUse", "tool_input": {"command": "waypost approve x"}}
    assert other.send(asked)["hookSpecificOutput"]["permissionDecision"] == "deny"
