import os
import sys
from functools import partial

import pytest
from mcp.types import ElicitResult, ErrorData

from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import of_type

EXAMPLE = """\
name: Fix a bug
steps:
  - {id: reproduce, prompt: Write a test that fails because of the bug.}
  - {id: fix, prompt: Make the smallest change that passes it.}
  - id: test
    prompt: Run the whole suite.
    verify: {command: pytest -q}
    on_failure: {goto: fix, max: 3}
  - {id: review, prompt: Show the diff and explain it., approval: required}
"""


@pytest.mark.anyio
async def test_a_false_claim_goes_back_and_the_real_fix_waits_for_approval(place, monkeypatch):
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin{os.pathsep}{os.environ['PATH']}")
    place.define("fix.yml", EXAMPLE)
    (place.folder / "sums.py").write_text("def add(a, b): return a - b\n")
    (place.folder / "test_sums.py").write_text(
        "from sums import add\ndef test_add(): assert add(1, 2) == 3\n"
    )
    async with place.serve("--allow-verify") as agent:

        async def go(position):
            while True:
                reply = await agent.call("get_next_step", workflow_id="fix", current_step=position)
                if reply.get("waiting_for") != "verification":
                    return reply

        reply = [await go(position) for position in range(4)][-1]
        assert reply["step"]["id"] == "fix"
        assert "assert -1 == 3" in reply["step"]["feedback"]
        (place.folder / "sums.py").write_text("def add(left, right): return left + right\n")
        await go(2)
        assert (await go(3))["closed"] == {"id": "test", "result": "passed", "evidence": "verified"}
        assert (await go(4))["status"] == "waiting"

        [run] = place.json("runs")["runs"]
        assert (run["status"], run["current_step"]) == ("waiting", "review")
        unasked = place.cli("approve", run["run_id"], code=2, input="y\n")
        assert "Show the diff" in unasked.stdout
        assert "--yes" in unasked.stderr
        place.cli("reject", run["run_id"], "--reason", "Rename them back", "--yes")
        assert "Rename them back" in (await go(4))["step"]["feedback"]
        await go(4)
        assert place.json("approve", run["run_id"], "--yes")["via"] == "flag"
        assert (await go(4))["status"] == "finished"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "code", "answers"), [(b"y\n", 0, ["terminal"]), (b"\n", 1, [])])
def test_on_a_terminal_only_an_explicit_yes_approves(place, typed, code, answers):
    define(place, step("review", approval="required"))
    walk = Walk(place.open())
    walk.through(0, 1)
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    place.cli("approve", walk.id[:6], code=code, stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert [granted.via for granted in of_type(place.events(), "ApprovalGranted")] == answers


@pytest.mark.anyio
@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_a_dialog_opens_the_gate_only_with_an_explicit_value(place, era):
    define(place, step("review", approval="required"), "ship")
    answers, asked = [], []

    async def person(context, params):
        asked.append(params.message)
        return answers.pop()

    async def close(answer, **more):
        answers.append(answer)
        return await agent.call(
            "get_next_step", workflow_id="book", current_step=1, note="A diff", **more
        )

    async with place.serve("--elicit-approvals", mode=era, elicitation_callback=person) as agent:
        await agent.call("get_next_step", workflow_id="book", current_step=0)
        non_answers = [
            ElicitResult(action="decline"),
            ElicitResult(action="cancel"),
            ElicitResult(action="accept", content={}),
        ]
        if era == "legacy":
            non_answers.append(ErrorData(code=-32603, message="No dialog"))
        for answer in non_answers:
            assert (await close(answer))["status"] == "waiting"
        rejected = await close(
            ElicitResult(action="accept", content={"decision": "reject", "reason": "Too long"})
        )
        assert "Too long" in rejected["step"]["feedback"]
        yes = ElicitResult(action="accept", content={"decision": "approve"})
        approved = await close(yes, request_id=7)
        assert approved["step"]["id"] == "ship"
    assert "A diff" in asked[0]
    assert of_type(place.events(), "ApprovalGranted")[0].via == "elicitation"


@pytest.mark.anyio
async def test_nobody_is_asked_unless_the_project_opts_in(place):
    define(place, step("review", approval="required"))

    async def eager(context, params):
        return ElicitResult(action="accept", content={"decision": "approve"})

    async with place.serve(elicitation_callback=eager) as agent:
        for position in (0, 1):
            reply = await agent.call("get_next_step", workflow_id="book", current_step=position)
        assert reply["status"] == "waiting"


def test_the_person_is_told_of_required_steps_that_the_agent_jumped_over(place):
    checked = step("test", verify={"files": ["green"]})
    gate = step("review", approval="required")
    define(place, "fix", checked, step("tidy", required=False), gate)
    walk = Walk(place.open())
    walk.through(0, 3, 4)
    assert "It skipped 'test' on the way." in place.cli("approve", walk.id, "--yes").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_with_no_run_named_the_only_one_that_waits_is_taken_and_several_are_listed(place):
    define(place, step("review", approval="required"))
    assert "No run is waiting" in place.cli("approve", code=1).stderr
    first, second = Walk(place.open()), Walk(place.open())
    first.through(0, 1)
    second.through(0, 1)
    both = place.cli("approve", "--yes", code=2).stderr
    assert first.id[:8] in both and second.id[:8] in both
    first.answer(False, "Not yet")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    place.cli("approve", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert len(of_type(place.events(second.id), "ApprovalGranted")) == 1


@pytest.mark.anyio
@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_a_retry_of_a_call_that_a_dialog_answered_gets_the_same_reply(place, era):
    define(place, step("review", approval="required"), step("ship", approval="required"))
    asked = []

    async def person(context, params):
        asked.append(params.message)
        return ElicitResult(action="accept", content={"decision": "approve"})

    walk = Walk(place.open())
    walk.to(0)
    call = {"run_id": walk.id, "current_step": 1, "request_id": 0}
    async with place.serve("--elicit-approvals", mode=era, elicitation_callback=person) as agent:
        first = await agent.call("get_next_step", **call)
        assert first["step"]["id"] == "ship"
        assert await agent.call("get_next_step", **call) == first
        assert walk.to(2).status == "waiting"
        assert await agent.call("get_next_step", **call) == first
    assert (len(asked), walk.state.status) == (1, "waiting")


@pytest.mark.anyio
@pytest.mark.parametrize("era", ["auto", "legacy"])
class TestACallThatEndsInADialogIsCarriedOutOnce:
    """A newer client sends the whole call again, with the person's answer."""

    @staticmethod
    def serve(place, era, meanwhile=lambda: None, **content):
        async def person(context, params):
            meanwhile()
            return ElicitResult(action="accept", content=content)

        return place.serve("--elicit-approvals", mode=era, elicitation_callback=person)

    async def test_if_it_starts_a_run(self, place, era):
        define(place, {"id": "choose", "ask": "Which?", "options": ["pr", "keep"]}, "ship")
        async with self.serve(place, era, answer="pr") as agent:
            reply = await agent.call("select_workflow", workflow_id="book", begin=True)
        assert len(of_type(place.events(), "RunStarted")) == 1
        assert reply["step"]["id"] == "ship"

    async def test_if_it_skips_a_step(self, place, era):
        question = {"id": "choose", "ask": "Which?", "options": ["pr", "keep"]}
        define(place, step("tidy", required=False), question, "ship", "tell")
        async with self.serve(place, era, answer="pr") as agent:
            begun = await agent.call("select_workflow", workflow_id="book", begin=True)
            reply = await agent.call("skip_step", run_id=begun["run_id"], reason="It is tidy")
        assert reply["step"]["id"] == "ship"
        assert [skip.step for skip in of_type(place.events(), "StepSkipped")] == ["tidy"]

    async def test_if_the_gate_is_answered_elsewhere_meanwhile(self, place, era):
        define(place, step("review", approval="required"), "ship", "tell")
        walk = Walk(place.open())
        walk.to(0)
        reject = partial(walk.answer, False, "No")
        async with self.serve(place, era, reject, decision="approve") as agent:
            await agent.call("get_next_step", run_id=walk.id, current_step=1)
        assert len(of_type(place.events(), "ApprovalRequested")) == 1
        assert not of_type(place.events(), "ApprovalGranted")
