"""The agent says that a bug is fixed when it is not. Waypost runs the tests and sends it back."""

import json
import sys
from typing import Any

from waypost.adapters.inbound.demo.stage import Agent, Stage, line
from waypost.application.wording import one_line

BUGGY = "def is_leap(year):\n    return year % 4 == 0\n"
HALF_FIXED = "def is_leap(year):\n    return year % 4 == 0 and year % 100 != 0\n"
FIXED = "def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"
TESTS = """\
import unittest
from dates import is_leap

class Leap(unittest.TestCase):
    def test_2000_is_a_leap_year(self):
        self.assertTrue(is_leap(2000))
"""
NEW_TEST = """
    def test_1900_is_not(self):
        self.assertFalse(is_leap(1900))
"""


def prepare(stage: Stage) -> None:
    (stage.project / "dates.py").write_text(BUGGY)
    (stage.project / "test_dates.py").write_text(TESTS)
    playbook = stage.add_starter("definitions/fix-a-bug.yml")
    command = json.dumps(f'"{sys.executable}" -B -m unittest')
    playbook.write_text(playbook.read_text("utf-8").replace("pytest -q", command), "utf-8")


async def claim_too_early(agent: Agent) -> str:
    task = "1900 is treated as a leap year"
    found = await agent.call("get_available_workflows", task_description=f"Fix a bug: {task}")
    plan = await agent.call("select_workflow", workflow_id=found["workflows"][0]["id"], task=task)
    run_id: str = plan["run_id"]
    line("agent", f"starts '{plan['workflow_id']}': {task}")
    await _step(agent, run_id, 0)
    (agent.stage.project / "test_dates.py").write_text(TESTS + NEW_TEST)
    await _step(agent, run_id, 1, "test_1900_is_not fails.")
    (agent.stage.project / "dates.py").write_text(HALF_FIXED)
    await _step(agent, run_id, 2, "Centuries are not leap years now.")
    await _step(agent, run_id, 3, "All tests pass!")
    return run_id


async def resume_and_fix(agent: Agent) -> None:
    line("agent", "has a new server and no memory, so it calls get_status")
    [run] = (await agent.call("get_status"))["runs"]
    run_id = run["run_id"]
    line("waypost", f"'{run['task']}' is at {run['current_step']}, with {len(run['notes'])} notes")
    (agent.stage.project / "dates.py").write_text(FIXED)
    position = run["next_call"]["arguments"]["current_step"]
    await _step(agent, run_id, position, "Every fourth century is a leap year after all.")
    await _step(agent, run_id, position + 1, "All tests pass.")
    await _step(agent, run_id, position + 2, "One line changed, in dates.py.")
    agent.stage.run("approve", run_id[:8], "--yes", "--actor=person")
    await _step(agent, run_id, position + 2)
    await agent.call("finish_run", run_id=run_id, outcome="success")


async def _step(agent: Agent, run_id: str, position: int, note: str = "") -> None:
    if note:
        line("agent", f'"{note}"')
    reply = await agent.call("get_next_step", run_id=run_id, current_step=position, note=note)
    while reply.get("waiting_for") == "verification":
        reply = await agent.call("get_next_step", run_id=run_id, current_step=position)
    line("waypost", _told(reply))


def _told(reply: dict[str, Any]) -> str:
    step, closed = reply["step"], reply.get("closed", {})
    if reply["status"] != "step":
        return f"{step['id']} waits for a person" if step else "finished"
    if closed.get("result") == "failed":
        failure = next(text for text in step["feedback"].splitlines() if text.startswith("FAIL"))
        return f"ran the tests itself. {failure.partition(' (')[0]}. Back to {step['id']}."
    checked = "ran the tests itself: verified. " if closed.get("evidence") == "verified" else ""
    return one_line(f"{checked}{step['id']}: {step['prompt']}", 84)
