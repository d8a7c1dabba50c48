"""Kept checks, and which of them are stale because the files have changed."""

from waypost.domain.code import tree_of
from waypost.domain.workflow.events import KeptCheckStarted
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.flow.outcomes import endings
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Ending, has
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import RunCommand

MAX_RECHECKS = 3
"""How many times in a row a check is repeated if the files keep changing."""


def rerun_kept_checks(decision: Decision) -> bool:
    """Start the next kept check that is due, and say whether one is running."""
    run = decision.run
    if run.kept_check or not run.definition.has_kept_checks:
        return bool(run.kept_check)
    for instance in (ending.instance for ending in outdated(run)):
        if run.rechecks.get(instance.key, 0) < MAX_RECHECKS:
            decision.record(KeptCheckStarted(instance.step.name, instance.key))
            return True
    return False


def outdated(run: Workflow) -> list[Ending]:
    """The kept checks that did not run on the current files, or on those the run ended on."""

    def is_outdated(ending: Ending) -> bool:
        now = tree_of(run.ended_on if run.finished else run.code_now(ending.instance))
        return bool(now and ending.code and tree_of(ending.code) != now)

    return list(filter(is_outdated, kept(run)))


def kept(run: Workflow, lapsed: bool = False) -> list[Ending]:
    """List the kept checks in the written order. A check that a loop's items share is listed once.

    The latest item's stands for them all. `lapsed` adds those that the run no longer keeps, because
    their group failed.
    """
    if not run.definition.has_kept_checks:
        return []
    latest: dict[str, Ending] = {}
    ended = endings(run) if lapsed else run.endings.values()
    passed = (e for e in ended if e.instance.step.keeps and _was_made(e))
    for ending in sorted(passed, key=lambda e: (e.number, e.instance.order)):
        if lapsed or _stands(run, ending.instance):
            latest[check_name(ending.instance)] = ending
    return sorted(latest.values(), key=lambda ending: ending.instance.order)


def check_name(instance: Instance) -> str:
    """Name an instance's check. Instances that run exactly the same check share a name."""
    step, verify = instance.step, instance.step.verify
    commands = [verify.command] if verify else []
    commands += [step.action.command] if isinstance(step.action, RunCommand) else []
    varies = step.env or (verify and verify.templates) or "WAYPOST_STEP" in "".join(commands)
    return instance.key if varies else step.name


def _was_made(ending: Ending) -> bool:
    unverified = ending.visit and ending.visit.check == "unverified"
    return ending.result == "passed" and not ending.instance.is_loop and not unverified


def _stands(run: Workflow, instance: Instance) -> bool:
    """Whether an instance ended in the current round, in groups that no failure has stopped."""
    for each in list(instance.lineage())[:-1]:
        scope = run.scope_of(each.parent)
        if scope is None or not has(scope.ended if each == instance else scope.started, each.slot):
            return False
        is_live = each.parent.key in run.scopes
        if any(is_live or stop.result == "failed" for stop in scope.stops):
            return False
    return True
