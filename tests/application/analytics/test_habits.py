import json

import pytest

from tests.fixtures.servers import in_process
from tests.fixtures.sessions import claude, edit, sh

RED, GREEN, COMMIT = sh("pytest", True), sh("pytest"), sh("git commit -m x")


def findings_of(place, **sessions):
    logs = place.folder / "logs"
    logs.mkdir(exist_ok=True)
    for name, calls in sessions.items():
        (logs / f"{name}.jsonl").write_text(
            calls if isinstance(calls, str) else claude(name, calls)
        )
    assert in_process(place, "import", logs, "--name", "n").exit_code == 0
    (stats,) = json.loads(in_process(place, "stats", "n", "--json").stdout)["definitions"]
    return {finding["topic"]: finding for finding in stats["findings"]}


def test_ending_and_committing_untested_are_counted_with_their_cost(place, tmp_path):
    found = findings_of(
        place,
        careful=[edit(), GREEN, edit("NOTES.md"), COMMIT],
        at_once=[edit(), sh("pytest && git commit -am x")],
        hasty=[sh("true"), GREEN, edit(), sh("git commit", True), COMMIT],
        red=[edit(), RED],
        reader=[sh("ls"), COMMIT],
    )
    assert (found["untested"]["figure"], found["untested_commit"]["figure"]) == ("25%", "33%")
    assert "5 steps, 5,500 tokens and $0.0225. Another 1 ended" in found["untested"]["evidence"]
    assert "fix-a-bug" in found["untested"]["suggestion"]
    assert in_process(place, "report", tmp_path / "r.html").exit_code == 0
    assert found["untested"]["headline"] in (tmp_path / "r.html").read_text()


def test_a_session_that_goes_on_to_test_is_no_longer_untested(place):
    assert "No test was seen" in findings_of(place, a=[edit()])["untested"]["evidence"]
    assert "untested" not in findings_of(place, a=[edit(), GREEN])


@pytest.mark.parametrize(
    ("delegated", "after", "is_found"),
    [([edit()], [GREEN], False), ([edit()], [], True), ([GREEN], [], False)],
)
def test_a_subagents_work_is_its_sessions(place, delegated, after, is_found):
    session = claude("a", [edit(), ("Task", {}, False), *after])
    subagent = claude("a", delegated, "x", 2, isSidechain=True, agentId="x")
    found = findings_of(place, a=session, x=subagent)
    assert ("untested" in found) == is_found
    assert not is_found or "Of 1 run that" in found["untested"]["evidence"]


def test_a_loop_costs_what_came_after_its_first_failure(place):
    found = findings_of(
        place,
        mended=[sh("ls"), RED, edit(), RED, edit(), RED, edit(), GREEN, COMMIT],
        given_up=[RED] * 4 + [sh("ls")],
        quick=[RED, RED, GREEN, RED, GREEN],
    )["stuck"]
    assert found["figure"] == "67%"
    assert "longest was 4 tries. Going round took 9 steps, 9,900 tokens" in found["evidence"]
    assert "No try passed in the end once" in found["evidence"]
