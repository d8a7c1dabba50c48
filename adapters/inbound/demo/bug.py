"""The agent says that a bug is fixed when it is not. Waypost runs the tests and sends it back."""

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
    stage.add_starter_with_tests("definitions/fix-a-bug.yml")


async def claim_too_early(agent: Agent) -> str:
    task = "1900 is treated as a leap year"
    found = await agent.call("get_available_workflows", task_description=f"Fix a bug: {task}")
    name = found["workflows"][0]["id"]
    line("agent", f"starts '{name}': {task}")
    reply = await agent.call("select_workflow", workflow_id=name, task=task, begin=True)
    line("waypost", _told(reply))
    (agent.stage.project / "test_dates.py").write_text(TESTS + NEW_TEST)
    ticket = await _step(agent, reply["ticket"], "test_1900_is_not fails.")
    (agent.stage.project / "dates.py").write_text(HALF_FIXED)
    ticket = await _step(agent, ticket, "Centuries are not leap years now.")
    await _step(agent, ticket, "All tests pass!")
    return str(reply["run_id"])


async def resume_and_fix(agent: Agent) -> None:
    line("agent", "has a new server and no memory, so it calls get_status")
    [run] = (await agent.call("get_status"))["runs"]
    line("waypost", f"'{run['task']}' is at {run['current_step']}, with {len(run['notes'])} notes")
    (agent.stage.project / "dates.py").write_text(FIXED)
    ticket = run["next_call"]["arguments"]["ticket"]
    ticket = await _step(agent, ticket, "Every fourth century is a leap year after all.")
    ticket = await _step(agent, ticket, "All tests pass.")
    ticket = await _step(agent, ticket, "One line changed, in dates.py.")
    agent.stage.run("approve", run["run_id"][:8], "--yes", "--actor=person")
    await _step(agent, ticket)


async def _step(agent: Agent, ticket: str, note: str = "") -> str:
    if note:
        line("agent", f'"{note}"')
    reply = await agent.close(ticket, note=note)
    line("waypost", _told(reply))
    return str(reply.get("ticket"))


def _told(reply: dict[str, Any]) -> str:
    step, closed = reply["step"], reply.get("closed", {})
    if reply["status"] != "step":
        return f"{step['id']} waits for a person" if step else "finished"
    if closed.get("result") == "failed":
        failure = next(text for text in step["feedback"].splitlines() if text.startswith("FAIL"))
        return f"ran the tests itself. {failure.partition(' (')[0]}. Back to {step['id']}."
    checked = "ran the tests itself: verified. " if closed.get("evidence") == "verified" else ""
    return one_line(f"{checked}{step['id']}: {step['prompt']}", 84)
