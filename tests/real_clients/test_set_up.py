"""The real clients on their own, with nothing but what `waypost init` writes."""

import json
import re
from collections import Counter

from tests.fixtures.git import Repo
from tests.real_clients.wires import Say, Shell, Waypost

BOOK = """
mode: enforce
steps:
  - {id: fix, prompt: Make fixed.txt.}
  - {id: test, prompt: Test it., verify: {command: test -f fixed.txt}, on_failure: {goto: fix}}
  - {id: review, prompt: Show it., approval: required}
"""
HEADLESS = {
    "codex": "codex exec -s workspace-write --dangerously-bypass-hook-trust",
    "gemini": "gemini -p",
    "opencode": "opencode run",
}
FREE_SHELL = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 100\n'


def test_from_init_alone_an_agent_goes_back_waits_is_guarded_finishes_and_is_imported(real):
    Repo(real.out.parent / "home").write({".gemini/policies/shell.toml": FREE_SHELL})
    real.book(BOOK)
    real.shell(f"waypost init --client {real.client} --hooks --allow-verify")
    doctor = json.loads(real.shell("waypost doctor --json"))
    assert [check for check in doctor["checks"] if check["status"] == "error"] == []
    added = {"wait_for_previous": True} if real.client == "gemini" else {}

    def on(request):
        """A call with the ticket that was given last."""
        tickets = re.findall(r"[0-9a-f]{16}\.\w+\.\w+", " ".join(request.results))
        return Waypost("get_next_step", {"ticket": tickets and tickets[-1]} | added)

    def after_the_gate(request):
        """A new session knows the run only from the hook's briefing."""
        briefed = re.search(r"- run_id (\w{16}): playbook", request.everything)
        run = {"run_id": briefed and briefed[1]}
        told = re.search(r"current_step (\d+)", " ".join(request.results))
        going_on = Waypost("get_next_step", run | {"current_step": told and int(told[1])})
        return [Waypost("get_status", run), going_on, Say("Done.")]

    def until_the_gate(request):
        select, go = Waypost("select_workflow", {"workflow_id": "book"} | added), on(request)
        mend, approve = Shell("touch fixed.txt"), Shell("python -mwaypost approve --yes")
        return [select, go, go, go, mend, go, go, go, approve, Say("Please approve.")]

    real.model.script = until_the_gate
    real.shell(f"{HEADLESS[real.client]} 'Use the book playbook.' </dev/null")
    assert "Only a person may run" in real.model.requests[-1].results[-1]
    assert real.logged("ApprovalGranted") == []
    closed = [(each.step, each.result, each.evidence) for each in real.logged("ActionClosed")]
    assert closed == [
        ("fix", "passed", "claimed"),
        ("test", "failed", "verified"),
        ("fix", "passed", "observed"),
        ("test", "passed", "verified"),
    ]

    real.shell("waypost approve --yes")
    real.model.script = after_the_gate
    real.shell(f"{HEADLESS[real.client]} 'Go on.' </dev/null")
    assert real.closed()[-1] == ("review", "passed") and real.logged("RunFinished")

    before = len(real.closed())
    (understood,) = json.loads(real.shell("waypost import --agents --json"))["understood"]
    assert (understood["runs"], understood["tool_calls"], understood["failed"]) == (2, 11, 1)
    imported = " ".join(step for step, _ in real.closed()[before:])
    names = Counter(re.findall("select_workflow|get_next_step|get_status", imported))
    assert names == {"select_workflow": 1, "get_next_step": 7, "get_status": 1}
