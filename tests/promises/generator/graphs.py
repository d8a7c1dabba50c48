"""Scenarios of playbooks that are followed by ticket: groups, loops, workers and timers."""

from tests.domain.workflow import random_graphs
from tests.promises.generator.safeguards import HELD_CHECK

FEATURE = """\
inputs: {slug: {type: string}, risk: {enum: [low, high], default: low}}
steps:
  - {id: plan, prompt: "Plan {{ inputs.slug }}.", returns: {type: array, items: {type: string}}}
  - id: build
    for_each: steps.plan.output
    steps:
      - {id: code, prompt: "Write {{ item }}."}
      - {id: test, run: test -e proof && echo Passed., on_failure: {goto: code, max: 2}}
  - id: review
    parallel: true
    steps:
      - {id: logic, prompt: Read it., approval: {when: inputs.risk == 'high'}}
      - {id: safety, prompt: Attack it., when: inputs.risk == 'high'}
  - {id: ship, ask: What now?, options: [merge, drop]}
  - {id: drop, when: steps.ship.output == 'drop', finish: failure, reason: It was dropped.}
"""


def wander(recorder):
    book, inner = random_graphs.playbook(recorder.random)
    for each in (book, inner):
        _remove_commands(each["steps"])
    files = {f"{recorder.name}.json": book, "inner.json": inner}
    recorder.open(files, {"proof": ""})
    reply = recorder.change("playbooks.select", workflow_id=recorder.name, begin=True)
    _walk(recorder, reply, recorder.random.randint(1, 9), trouble=0.25)


def _remove_commands(steps):
    """Commands side by side end in any order, so their replies could not be compared."""
    for step in steps:
        step.pop("keep", None)
        if step.pop("run", None):
            step["prompt"] = "Do it."
        if step.get("verify"):
            del step["verify"]
        _remove_commands(step.get("steps", []))


def build_a_feature(recorder):
    """Each of these stops one call later than the one before."""
    recorder.open({f"{recorder.name}.yml": FEATURE}, allow_verify=True)
    recorder.call("playbooks.select", workflow_id=recorder.name, inputs={"risk": "none"})
    reply = _begin(recorder, inputs={"slug": "cart", "risk": recorder.pick("low", "high")})
    recorder.call("playbooks.next_step", ticket=reply["ticket"], output="No list")
    reply = _close(recorder, reply, output=["add", "remove"], cost_usd=0.25, input_tokens=90)
    reply = _close(recorder, reply, note="Not tested yet.")
    recorder.call("write", path="proof", text="")
    _walk(recorder, reply, 2 * recorder.number)
    return lambda later: later.call("write", path="proof", text="")


def share_among_workers(recorder):
    """One worker closes its step after the upgrade, and the other has lost its lease by then."""
    steps = [
        {"id": "read", "for_each": "[1, 2, 3, 4]", "parallel": 3, "prompt": "Read {{ item }}."}
    ]
    recorder.open({f"{recorder.name}.json": {"steps": steps}}, limits={"lease_seconds": 1})
    run_id = recorder.call("playbooks.select", workflow_id=recorder.name)["run_id"]
    claim = recorder.call("playbooks.claim", run_id=run_id, worker="ann")
    recorder.call("pause", seconds=0.15)
    recorder.glance(["other_runs"], "runs.status", run_id=run_id)  # it renews the lease
    _close(recorder, claim, note="Read.")
    recorder.call("restart", limits={"lease_seconds": 3_600})
    claims = [recorder.call("playbooks.claim", run_id=run_id, worker=w) for w in ("bob", "cy")]

    def afterwards(later):
        later.call("restart", limits={"lease_seconds": 3_600})
        _close(later, claims[0])
        while (claim := later.call("playbooks.claim", run_id=run_id)).get("status") == "step":
            _close(later, claim)
        _close(later, claims[1])

    return afterwards


def leave_timers_running(recorder):
    steps = [
        {"id": "brief", "wait": "0.01s"},
        {"id": "soak", "wait": "1h"},
        {"id": "watch", "needs": ["brief"], "prompt": "Watch it.", "timeout": "2h"},
        {"id": "tell", "needs": ["soak", "watch"], "prompt": "Tell of it."},
    ]
    steps[2] |= {"on_failure": ("continue", "stop")[recorder.number]}
    recorder.open({f"{recorder.name}.json": {"steps": steps}})
    run_id = recorder.call("playbooks.select", workflow_id=recorder.name)["run_id"]
    assert recorder.call("playbooks.next_step", run_id=run_id, wait_s=50)["step"]["id"] == "watch"


def leave_a_command_running(recorder):
    steps = [{"id": "build", "prompt": "Build."}, {"id": "test", "run": HELD_CHECK["command"]}]
    recorder.open({f"{recorder.name}.json": {"steps": steps}}, {"proof": ""}, allow_verify=True)
    reply = _begin(recorder)
    recorder.call("hold_checks")
    recorder.glance(["status"], "playbooks.next_step", ticket=reply["ticket"])
    recorder.call("await_event", run_id=reply["run_id"], type="CommandStarted")


def retry_a_failure(recorder):
    items = {"id": "fix", "for_each": "['a', 'b']", "steps": [{"id": "try", "prompt": "Try."}]}
    items["steps"][0] |= {"on_failure": "stop"}
    recorder.open({f"{recorder.name}.json": {"steps": [items]}})
    reply = _close(recorder, _close(recorder, _begin(recorder)), result="failed", note="Stuck.")

    def retry(each):
        each.call("cli", words=["retry", reply["run_id"]])
        go_on(each, each.status(reply["run_id"]))

    return retry(recorder) if recorder.number else retry


def _begin(recorder, **arguments):
    return recorder.call("playbooks.select", workflow_id=recorder.name, begin=True, **arguments)


def _close(recorder, reply, **arguments):
    return recorder.call("playbooks.next_step", ticket=reply["ticket"], **arguments)


def _walk(recorder, reply, calls, trouble=0):
    run_id = reply["run_id"]
    for _ in range(calls):
        if reply.get("status") == "step" and recorder.chance(trouble):
            match recorder.pick("fail", "fail", "skip", "claim", "repeat"):
                case "fail":
                    reply = _close(recorder, reply, result="failed", note="It broke.")
                case "skip":
                    skipped = recorder.call(
                        "playbooks.skip_step", ticket=reply["ticket"], reason="No"
                    )
                    reply = reply if "raised" in skipped else skipped
                case "claim":
                    claim = recorder.change("playbooks.claim", run_id=run_id, worker="ann")
                    if claim.get("status") == "step" and recorder.chance(0.5):
                        _close(recorder, claim)
                case "repeat":
                    _close(recorder, reply)
                    reply = _close(recorder, reply)
        elif reply.get("waiting_for") == "approval":
            _answer(recorder, run_id, not recorder.chance(trouble))
            reply = _close(recorder, reply)
        elif reply.get("waiting_for") == "workers":
            claim = recorder.call("playbooks.claim", run_id=run_id, worker="bob")
            if claim.get("status") != "step":
                return
            _close(recorder, claim)
            reply = _close(recorder, reply)
        elif reply.get("status") == "step" or reply.get("error") == "Ticket void":
            reply = _close(recorder, reply.get("details", reply))
        else:
            return


def _answer(recorder, run_id, approved):
    pending = recorder.call("approvals.pending", run_id=run_id)
    if "raised" in pending:
        step = pending["details"]["steps"][0]
        pending = recorder.call("approvals.pending", run_id=run_id, step=step)
    answer = {"approved": approved, "reason": "" if approved else "Not like this"}
    if pending["options"]:
        answer = {"value": pending["options"][0]}
    recorder.call("answer", run_id=run_id, step=pending["instance"] or None, **answer)


def go_on(recorder, status):
    if status["next_call"]:
        _walk(
            recorder, recorder.call("playbooks.next_step", **status["next_call"]["arguments"]), 14
        )
