"""Scenarios of `waypost run`, with a stand-in agent that is frozen among the project's files."""

from tests.fixtures.project import ROOT

FILES = {
    "agent.py": (ROOT / "tests/fixtures/stand_in.py").read_text("utf-8"),
    ".waypost/config.toml": '[agents.stand-in]\nacp = ["python", "-IS", "agent.py", "acp"]\n',
}
EACH = {"id": "tidy", "for_each": "['cart', 'tax']", "prompt": "write {{ item }}.txt\ncost 0.5"}
ISOLATED = EACH | {"parallel": True, "isolate": True}
GATE = {"id": "review", "prompt": "say It reads well.", "read_only": True, "approval": "required"}
LAST = {"id": "list", "run": "cat cart.txt tax.txt"}


def stop_at_a_gate(recorder):
    """Isolated work is merged, with or without a worktree for the whole run."""
    report = _drive(recorder, [ISOLATED, GATE, LAST], *["--worktree"][: recorder.number])
    assert report["status"] == "waiting"
    clone = recorder.remember_files(report["folder"])

    def afterwards(later):
        clone(later)
        later.call("cli", words=["approve", report["run_id"], "--yes"])
        assert _run(later, "--resume", report["run_id"])["success"]

    return afterwards


def stop_within_a_loop(recorder):
    report = _drive(recorder, [EACH, LAST], "--max-cost", "0.25")
    assert report["status"] == "paused"
    clone = recorder.remember_files()

    def afterwards(later):
        clone(later)
        assert _run(later, "--resume", report["run_id"])["success"]

    return afterwards


def stop_at_a_fault(recorder):
    """An agent over MCP then takes the step that the driven agent could not do."""
    faulty = {"id": "faulty", "prompt": "cost 0.5\nerror -32603"}
    assert _drive(recorder, [EACH, faulty])["status"] == "paused"
    return recorder.remember_files()


def take_over(recorder):
    """The driver resumes a run that an agent began over MCP, past a gate."""
    _open(recorder, [GATE, EACH])
    run_id = recorder.call("playbooks.select", workflow_id=recorder.name, begin=True)["run_id"]
    assert _run(recorder, "--resume", run_id)["status"] == "waiting"
    recorder.call("answer", run_id=run_id)
    assert _run(recorder, "--resume", run_id)["success"]


def judge_a_list_of_tasks(recorder):
    name, variant = recorder.name, {"steps": [GATE | {"prompt": "say It is fine."}]}
    _open(recorder, [GATE], {"variant.json": variant, "tasks.csv": "task\nOne\n"})
    for words in (
        ["start", name, "--variant", "variant.json"],
        ["run", name, "--tasks", "tasks.csv", "--judge-at-gate"],
    ):
        assert not recorder.glance(["exit_code"], "cli", words=["experiment", *words])["exit_code"]
    return lambda later: later.call("experiments.show", playbook=name)


def _open(recorder, steps, files=None):
    recorder.open({f"{recorder.name}.json": {"steps": steps}}, FILES | (files or {}))
    recorder.call("commit")


def _drive(recorder, steps, *flags):
    _open(recorder, steps)
    return _run(recorder, recorder.name, "--task", "Tidy up", *flags)


def _run(recorder, *words):
    """One job at a time, so that events come in one order."""
    return recorder.call("cli", words=["run", *words, "--jobs", "1"])["documents"][0]
