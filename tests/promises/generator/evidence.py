"""Scenarios in git: kept checks, stale approvals, outcome commands and experiments."""

CHANGE = """\
outcome: {command: grep -q good code.txt}
steps:
  - {id: fix, prompt: Fix it.}
  - id: test
    prompt: Test it.
    verify: {command: grep -q good code.txt, keep: true}
    on_failure: {goto: fix}
  - {id: review, prompt: Show it., approval: required}
"""
FIX = "outcome: {command: test -e proof}\nsteps: [{id: fix, prompt: %s}]"


def edit_after_a_check(recorder):
    """The run is left at its gate, or goes on to a stale approval and then to its end."""
    settings = {"allow_verify": True, "mode": "enforce"}
    recorder.open({f"{recorder.name}.yml": CHANGE}, {"code.txt": "good"}, **settings)
    recorder.call("commit")
    reply = recorder.call("playbooks.select", workflow_id=recorder.name, begin=True)
    run_id = reply["run_id"]
    for text in ("good", "good", "bad", "good again", "good again", "still good"):
        recorder.call("write", path="code.txt", text=text)
        reply = recorder.call("playbooks.next_step", ticket=reply["ticket"])
    assert reply["waiting_for"] == "approval"

    def approve(each):
        each.call("approvals.pending", run_id=run_id)
        each.call("answer", run_id=run_id)

    def finish(each):
        approve(each)
        each.call("write", path="code.txt", text="good at last")
        stale = each.call("playbooks.next_step", ticket=reply["ticket"])
        approve(each)
        assert each.call("playbooks.next_step", ticket=stale["ticket"])["outcome"] == "success"

    def attest(each):
        each.glance(["exit_code"], "cli", words=["attest", run_id])
        each.call("commit")
        checked = each.glance(["exit_code"], "cli", words=["check-commit", "--playbook", each.name])
        assert checked == {"exit_code": 0}

    clone = recorder.remember_files()

    def afterwards(later):
        clone(later)
        finish(later)
        attest(later)

    if not recorder.number:
        return afterwards
    finish(recorder)
    attest(recorder)


def try_a_variant(recorder):
    """A new run's arm is random, so only the replies about stored runs are compared whole."""
    name, files = recorder.name, {"variant.yml": FIX % "Think.", "proof": ""}
    recorder.open({f"{name}.yml": FIX % "Fix it."}, files, allow_verify=True)
    recorder.call(
        "cli", words=["experiment", "start", name, "--variant", "variant.yml", "--dry-run"]
    )
    _experiment(recorder, "start", "--variant", "variant.yml")
    for n in range(6):
        keys = ["run_id", "ticket"]
        reply = recorder.glance(keys, "playbooks.select", workflow_id=name, begin=True)
        if n < 5:
            recorder.glance(["outcome"], "playbooks.next_step", ticket=reply["ticket"])
    recorder.call("runs.finish", run_id="<run 1>", outcome="failure", reason="Undone", by="person")
    recorder.call("experiments.verdict", playbook=name)
    if recorder.number:
        _experiment(recorder, "stop", "--adopt")
        recorder.call("playbooks.select", workflow_id=name, begin=True)

    def afterwards(later):
        later.call("experiments.show", playbook=name)
        later.call("playbooks.next_step", ticket=reply["ticket"])
        later.call("write_files")
        later.call("experiments.stop", playbook=name, adopt=True)

    return afterwards


def _experiment(recorder, verb, *flags):
    done = recorder.glance(["exit_code"], "cli", words=["experiment", verb, recorder.name, *flags])
    assert done == {"exit_code": 0}
