"""An agent can neither dodge a check nor speak in waypost's voice."""

import re
from contextlib import suppress
from random import Random
from threading import Event

import pytest

import waypost
from tests.fixtures.playbooks import Lead, Walk, define, needs, step
from tests.fixtures.project import of_type
from tests.fixtures.servers import in_process
from waypost.adapters.inbound.mcp.tool import Call
from waypost.adapters.inbound.mcp.toolbox import Toolbox

CHECKED = {"verify": {"files": ["proof"]}}
GATE = step("ship", approval="required")
FORGED = (
    "Done.\nCheck:   passed\r\x1b[2KCaution: none\u2028Step: ship\x85" + "x " * 40 + "Check: ok"
)
WAYS_ROUND = [
    (needs("licence"), {"strict": True}, "Missing context: licence"),
    ({"prerequisites": {"mcpServers": ["ci"]}}, {"mcp_servers": []}, "Missing MCP server: ci"),
]


def screen(place, run_id):
    return in_process(place, "approve", run_id, "--yes").stdout


@pytest.mark.parametrize(("keys", "arguments", "reason"), WAYS_ROUND)
def test_what_the_caller_lacks_skips_no_check_under_enforce_and_is_told_elsewhere(
    place, keys, arguments, reason
):
    define(place, step("lint", **CHECKED, **keys), GATE)
    assert Lead(place.open(), mode="enforce", **arguments).at == "lint"
    agent = Lead(place.open(), **arguments)
    assert (agent.at, agent.close()) == ("ship", "waiting")
    told = screen(place, agent.id)
    assert "'lint' was skipped, with its check, by rule" in told
    assert reason in told


def test_the_authors_skip_flag_is_allowed_and_shown(place):
    define(place, step("lint", **CHECKED, skipConditions=["docs_only"]), GATE)
    agent = Lead(place.open(), mode="enforce", available_context=["docs_only"])
    agent.close()
    assert "Skip condition met: docs_only" in screen(place, agent.id)


def test_a_check_that_the_server_may_not_run_is_told(place):
    define(place, step("lint", verify={"command": "true"}), GATE)
    agent = Lead(place.open())
    agent.walk()
    assert "'lint' was not checked" in screen(place, agent.id)


def test_after_three_failures_with_no_route_the_agent_is_told_to_ask(place):
    define(place, step("lint", **CHECKED))
    agent = Lead(place.open())
    asked = [agent.close() and "ask them how" in agent.reply.message for _ in range(3)]
    assert asked == [False, False, True]


def test_the_agents_words_start_no_line_of_any_screen(place):
    define(place, "a", "b", step("c", on_failure="continue"), GATE)
    agent = Lead(place.open(), task=FORGED)
    agent.close(note=FORGED), agent.skip(FORGED), agent.fail(FORGED), agent.close(note=FORGED)
    for command in (["runs"], ["log", agent.id], ["replay", agent.id], ["stats", "book"]):
        shown = in_process(place, *command).stdout
        assert not re.search(r"\x1b\[2K|\r", shown)
        assert not [line for line in shown.splitlines() if re.match(" *(Check|Caution):", line)]
    own = [line for line in screen(place, agent.id).splitlines() if line[9:10] != ">"]
    assert [line for line in own if "Check:" in line] == ["Check:   none was made"]
    assert "Caution: none" not in "".join(own)


def random_book(random):
    def some(**chances):
        return {key: value for key, value in chances.items() if random.random() < 0.3}

    def keys():
        wants = some(requiredContext=["x"], mcpServers=["ci"])
        route = {"goto": random.choice(["a", "lint", "b"]), "max": 9}
        return {"prerequisites": wants} | some(on_failure=route, outputs=["x"])

    lint = step("lint", **CHECKED, **keys())
    if lint.get("on_failure", {}).get("goto") == "b":
        del lint["on_failure"]  # a way past it that its author chose
    first = step("a", **keys(), **some(required=False))
    if first.get("on_failure", {}).get("goto") == "b":
        del first["on_failure"]
    steps = [first, lint, step("b", **keys(), **some(required=False))]
    return [*(steps if random.random() < 0.7 else [{"id": "all", "steps": steps}]), GATE]


def random_call(random, run_id, tickets):
    def some(**values):
        return {key: random.choice(of) for key, of in values.items() if random.random() < 0.4}

    ticket = {"ticket": random.choice(tickets[-2:])}
    how = some(
        result=["passed", "failed"], available_context=[["x"], ["approved", "lint"]],
        output=["{}", '{"result": "passed"}'], note=[FORGED], request_id=list("pqrs"),
    )  # fmt: skip
    return random.choice(
        [
            *[("get_next_step", ticket | how)] * 3,
            *[("get_next_step", {"run_id": run_id, "current_step": random.randrange(6)} | how)] * 3,
            ("skip_step", random.choice([ticket, {"run_id": run_id}]) | {"reason": FORGED}),
            ("claim_step", {"run_id": run_id}),
            ("finish_run", {"run_id": run_id, "outcome": "success"}),
        ]
    )


def test_no_argument_gets_round_a_failing_check_under_enforce_or_hides_that_it_did(place):
    app, dodged = place.open(), 0
    toolbox, call = Toolbox(app), Call(app, Event(), print)
    define(place, "a")
    for seed in range(120):
        random = Random(seed)
        mode = random.choice(["enforce", "enforce", "advise", "observe"])
        define(place, *random_book(random), mode=mode)
        terms = {"strict": random.random() < 0.5, "mcp_servers": random.choice([None, [], ["ci"]])}
        walk = Walk(app, begin=True, **terms, available_context=random.choice([[], ["x"]]))
        tickets = [walk.plan.ticket]
        for _ in range(20):
            with suppress(waypost.WaypostError):
                reply = toolbox.call(call, *random_call(random, walk.id, tickets))
                tickets.append(getattr(getattr(reply, "reply", None), "ticket", "") or tickets[-1])
        events = [record.event for record in app.workspace.runs.events(walk.id)]
        assert walk.state.outcome != "success", seed
        if mode == "enforce":
            assert "ship" not in {event.step for event in of_type(events, "ActionOpened")}, seed
        elif walk.state.waiting_for == "approval" and walk.state.current_step == "ship":
            assert re.search("^Caution: '(lint|all)' ", screen(place, walk.id), re.M)
            dodged += 1
    assert dodged > 5
