"""`waypost experiment run`, through the stand-in agent."""

import json

import pytest

from waypost.adapters.outbound.task_files import TaskFile
from waypost.domain.core.errors import InvalidInput

BOOK = """
inputs: {n: {type: integer, default: 0}}
outcome: {command: test -e done}
steps:
  - {id: work, prompt: "cost 1\\n$ echo {{ inputs.n }}:$(head -1 a.txt) >> $OUT/log"}
"""
VARIANT = BOOK.replace("$ echo", "$ touch done; echo")


def begin(driven, current=BOOK, variant=VARIANT, tasks=3):
    driven.define("../variant.yml", variant)
    driven.book(current)
    driven.quick("experiment", "start", "book", "--variant", driven.folder / ".waypost/variant.yml")
    rows = [f"Task {n},{n}" for n in range(tasks)]
    (driven.out / "tasks.csv").write_text("\n".join(["task,n", *rows]))


def run(driven, *flags, code=0):
    tasks = ("--tasks", driven.out / "tasks.csv")
    return json.loads(
        driven.quick("experiment", "run", "book", *tasks, *flags, "--json", code=code).stdout
    )


def test_it_stops_at_a_verdict_which_says_that_it_holds_for_these_tasks(driven):
    begin(driven, tasks=200)
    told = run(driven, "--jobs", 2)
    assert (told["stopped_by"], told["verdict"], told["runs"] < 60) == ("verdict", "better", True)
    taken = [int(each.partition(":")[0]) for each in driven.traces()]
    assert len(set(taken)) == len(taken) == told["runs"] and taken != sorted(taken)
    assert "holds for these tasks" in driven.quick("experiment", "show", "book").stdout
    assert (driven.worktrees(), driven.repo.git("status", "--short")) == ([], "")
    driven.quick("audit")


def test_it_stops_at_its_budget_and_resumes_and_a_task_starts_from_its_commit(driven):
    begin(driven)
    driven.configure(way="acp")
    first = driven.repo.commit()
    driven.repo.commit({"a.txt": "later\n"})
    lines = [{"task": "Old", "inputs": {"n": 7}, "commit": first[:9]}, {"task": "New", "n": 8}]
    (driven.out / "tasks.csv").write_text("\n".join(map(json.dumps, lines)))
    told = run(driven, "--max-cost", 1)
    assert (told["stopped_by"], told["runs"], told["cost_usd"]) == ("budget", 1, 1)
    told = run(driven)
    assert (told["stopped_by"], told["runs"], told["verdict"]) == ("tasks", 2, "undecided")
    assert sorted(driven.traces()) == ["7:one", "8:later"]


def test_a_fault_stops_it_and_fails_no_run(driven):
    begin(driven, BOOK.replace("cost 1", "error -32000"), BOOK.replace("cost 1", "error -32000 "))
    driven.configure(way="acp")
    told = run(driven, code=1)
    assert (told["stopped_by"], told["runs"], bool(told["waiting_on"])) == ("fault", 0, True)


def test_a_gate_is_never_answered(driven):
    gated = VARIANT + "  - {id: ship, ask: Ship it}\n  - {id: after, run: echo >> $OUT/shipped}\n"
    begin(driven, gated, gated, tasks=1)
    assert "--judge-at-gate" in run(driven, code=1)["message"]
    told = run(driven, "--judge-at-gate")
    assert [arm["success_rate"] for arm in told["arms"] if arm["runs"]] == [1]
    assert not driven.logged("ApprovalGranted") and not (driven.out / "shipped").exists()
    assert "nobody answered" in driven.quick("attest", driven.run_id, code=1).stderr
    driven.quick("audit")


@pytest.mark.parametrize("row", ["Bad,many,", "Bad,1,no-such-commit"])
def test_a_wrong_task_is_refused_with_its_line_before_any_run(driven, row):
    begin(driven)
    (driven.out / "tasks.csv").write_text(f"task,n,commit\nGood,1,\n{row}")
    assert "tasks.csv:3: " in run(driven, code=1)["message"]
    assert not driven.logged("RunStarted")


@pytest.mark.parametrize(
    "text",
    [
        'task,size\n"Fix a, b",2\n',
        '```csv\ntask,size\n"Fix a, b",2\n```\n',
        "\ufeffMy tasks\r\n\r\nTask;Size;\r\nFix a, b;2;\r\n;;\r\n",
        "sep=\t\nTASK\tinputs.size\nFix a, b\t 2\n",
        '\n{"Task": "Fix a, b", "inputs": {"size": "2"}}\r\n\n',
    ],
)
def test_a_task_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (path := tmp_path / "tasks.txt").write_bytes(text.encode())
    [task] = TaskFile(path, ["size"], 1_000).read()
    assert (task.text, task.inputs, task.commit) == ("Fix a, b", {"size": "2"}, "")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("task,n\nA,1\nTotal,1", ":3: 'Total' looks like"),
        ("title\nA", ":1: No column is headed"),
        ("task\nFix a, b", ":2: The row has more cells"),
        ('task,n\n"two\nlines",1\n,2', ":4: It has no task"),
        ('{"task": "A"}\n[1]', ":2: Each line must be"),
        ('{"task": 5}', ":1: `task` and `commit` are text"),
    ],
)
def test_a_malformed_task_file_names_its_line(tmp_path, text, complaint):
    (path := tmp_path / "tasks.txt").write_text(text)
    with pytest.raises(InvalidInput, match=complaint):
        TaskFile(path, [], 1_000).read()


def test_an_agent_that_reports_only_tokens_is_priced_by_its_model(driven):
    driven.book("steps: [{id: a, prompt: say Done}]")
    driven.configure(way="acp")
    assert driven.drive()["cost_usd"] is None
    with (driven.folder / ".waypost/config.toml").open("a") as config:
        config.write('model = "anthropic/claude-sonnet-4-5"')
    assert driven.drive()["cost_usd"] == pytest.approx(100 * 3e-6 + 5 * 15e-6)
