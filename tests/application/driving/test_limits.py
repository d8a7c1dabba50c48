"""What holds a driver back: `--jobs`, time limits, `--max-cost` and an agent's faults."""

import time

import pytest

from tests.fixtures.driving import entry
from waypost.application.driving.drive import Drive
from waypost.domain.workflow.commands import Release

OVERLAP = "mkdir $OUT/in.$$; sleep 0.3; ls -d $OUT/in.* | wc -l >> $OUT/log; rmdir $OUT/in.$$"


def test_a_fault_leaves_the_step_open_and_its_cost_counted(driven):
    driven.configure(entry("broken", "acp"))
    driven.book("""
        steps:
          - {id: a, prompt: $ echo a >> $OUT/log}
          - {id: b, prompt: "cost 0.25\\nerror 500", timeout: 1h}
    """)
    report = driven.drive("--agent", "broken", code=1)
    assert (report["status"], report["outcome"], report["cost_usd"]) == ("paused", None, 0.25)
    assert "error (500)" in report["message"] and driven.results() == {"a": "passed"}
    assert driven.open().workspace.runs.current(driven.run_id).run.timers == {}
    assert driven.resume(code=1)["cost_usd"] == 0.5  # with the agent that it had
    driven.configure('[agents.fine]\ncommand = ["echo", "Fine."]', None)
    assert driven.resume()["success"] and driven.traces() == ["a"]


def test_a_fault_is_not_tried_again_if_the_driver_sees_the_step_freed_first(driven, monkeypatch):
    execute = Drive.execute

    def lingering(drive, command):
        update = execute(drive, command)
        time.sleep(0.3 * isinstance(command, Release))
        return update

    monkeypatch.setattr(Drive, "execute", lingering)
    driven.configure(entry("broken", "acp"))
    driven.book('steps: [{id: b, prompt: "cost 0.25\\nerror 500"}]')
    report = driven.drive("--agent", "broken", "--max-cost", "1", code=1)
    assert report["cost_usd"] == 0.25 and "error (500)" in report["message"]


@pytest.mark.parametrize("does", [f'prompt: "$ {OVERLAP}"', f'run: "{OVERLAP}"'])
@pytest.mark.parametrize("jobs", [1, 2])
def test_no_more_than_jobs_are_at_work_at_once(driven, does, jobs):
    driven.book(f"steps: [{{id: a, for_each: '[1, 2, 3]', parallel: true, {does}}}]")
    driven.drive("--jobs", jobs)
    assert len(driven.traces()) == 3 and max(driven.traces()) == str(jobs)


def test_a_timeout_does_not_run_while_a_command_waits_for_its_turn(driven):
    driven.book("""
        steps:
          - id: both
            parallel: true
            steps: [{id: slow, run: sleep 1.3}, {id: quick, run: 'true', timeout: 1s}]
    """)
    assert driven.drive("--jobs", 1)["success"]


@pytest.mark.parametrize(
    ("settings", "key", "cause"),
    [("", ", timeout: 1s", "timed out after 1"), ("limits.agent_seconds = 1", "", "agent_seconds")],
)
def test_an_agent_is_ended_at_its_limit(driven, settings, key, cause):
    driven.configure(settings)
    driven.book(f"steps: [{{id: a, prompt: '$ setsid sleep 600 & sleep 600'{key}}}]")
    assert cause in driven.drive(code=1)["message"]
    assert driven.closed() == [("a", "failed")]


def test_max_cost_starts_no_further_step_and_the_run_can_be_resumed(driven):
    driven.install("claude", "claude")
    driven.configure(way=None)
    driven.book("""
        steps:
          - {id: a, for_each: '[1, 2, 3]', prompt: cost 0.5, verify: {command: 'true'}}
          - {id: b, run: 'true'}
    """)
    report = driven.drive("--max-cost", "1", code=1)
    assert (report["status"], report["cost_usd"]) == ("paused", 1.0)
    assert driven.results() == {"a[1]": "passed", "a[2]": "passed"}
    assert driven.resume("--max-cost", "1", code=1)["cost_usd"] == 1.0
    assert driven.resume("--max-cost", "1.5", code=1)["cost_usd"] == 1.5
    assert "b" not in driven.results() and "no cost" not in driven.said
    assert driven.resume()["success"]


def test_max_cost_warns_once_of_an_agent_that_reports_no_cost(driven):
    driven.book("steps: [{id: a, prompt: Go.}, {id: b, prompt: Go.}]")
    assert driven.drive("--max-cost", "1")["cost_usd"] is None
    assert driven.said.count("reports no cost") == 1
