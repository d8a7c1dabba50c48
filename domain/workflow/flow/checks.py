"""The checks and commands whose results still count, each with the code that it ran on."""

from msgspec import Struct

from waypost.domain.code import Code
from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.flow.keeping import check_name
from waypost.domain.workflow.flow.outcomes import endings
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Ending
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import RunCommand


class Made(Struct, frozen=True):
    instance: Instance
    result: CheckResult
    output: str
    code: Code | None


def checks_made(run: Workflow) -> list[Made]:
    """List them in the written order. If a loop's items passed the same check, only the latest."""
    latest: dict[str, Made] = {}
    for ending in sorted(endings(run), key=lambda ending: ending.number):
        again = run.active.get(ending.instance.key)
        if (again is None or again.capped) and (made := _of(ending)):
            passed = made.result == "passed"
            latest[check_name(made.instance) if passed else f"{made.instance.key} "] = made
    found = list(latest.values())
    for visit in run.visits():
        if visit.check not in (None, "running"):
            found.append(Made(visit.instance, visit.check, visit.check_output, visit.checked))
        elif visit.work.exit_code is not None:
            found.append(Made(visit.instance, "passed", "", visit.work.code))
    return sorted(found, key=lambda made: made.instance.order)


def _of(ending: Ending) -> Made | None:
    instance, visit = ending.instance, ending.visit
    if visit and visit.check not in (None, "running"):
        if visit.unsettled:
            return Made(instance, "unverified", visit.check_output, None)
        return Made(instance, visit.check, visit.check_output, ending.code)
    is_command = isinstance(instance.step.action, RunCommand) and instance.is_leaf
    if is_command and ending.result != "skipped":
        return Made(instance, ending.result, ending.note, ending.code)
    return None
