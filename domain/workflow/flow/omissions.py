"""What a run has left out, so that whoever approves its work is told."""

from collections.abc import Iterator

from msgspec import Struct

from waypost.domain.workflow.flow.checks import checks_made
from waypost.domain.workflow.flow.outcomes import endings
from waypost.domain.workflow.graph import Node
from waypost.domain.workflow.progress import Ending, Visit
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import RunCommand

_NO_PERMISSION = "was not checked, as the server has no --allow-verify"


class Omission(Struct, frozen=True):
    """A required step, a check or a gate that did not run, or did not pass."""

    step: str
    what: str
    reason: str = ""
    """It comes from the rules or from the agent, so it must be quoted."""


def omissions(run: Workflow) -> list[Omission]:
    found = [*_taken_over(run)]
    for ending in endings(run):
        found += _of_ending(run, ending)
    for visit in run.visits():
        found += _of_visit(visit)
    return [*found, *_reopened_checks(run)]


def _reopened_checks(run: Workflow) -> Iterator[Omission]:
    """Yield the failed kept checks still being fixed, since a gate in another branch may come
    first."""
    if not run.definition.has_kept_checks:
        return
    told = {made.instance.step.name for made in checks_made(run)}
    failed = {name for key in run.failures for name in (key, key.partition("[")[0])}
    for name, node in run.definition.nodes.items():
        if node.step.keeps and name in failed and name not in told:
            yield Omission(name, "failed earlier, and has yet to be done again")


def _taken_over(run: Workflow) -> Iterator[Omission]:
    """Yield the steps that nobody did, in a run that was imported from another tool's progress."""
    before = run.definition.root.children[: run.position] if run.definition.is_plain else []
    for node in before:
        if node.step.name not in run.endings and _matters(run, node):
            yield Omission(node.step.name, "was passed by the progress that was taken over")


def _of_ending(run: Workflow, ending: Ending) -> Iterator[Omission]:
    key, step, visit = ending.instance.key, ending.instance.step, ending.visit
    if key in run.active:
        return
    if ending.result == "skipped":
        if _matters(run, ending.instance.node):
            by = "the agent" if ending.by_caller else "rule"
            check = ", with its check," if _has_check(ending.instance.node) else ""
            yield Omission(key, f"was skipped{check} by {by}", ending.note)
    elif ending.result == "failed":
        if not ending.scope and _matters(run, ending.instance.node):
            unchecked = step.verify and not (visit and visit.check)
            yield Omission(key, "failed" + " before its check" * bool(unchecked), ending.note)
    elif visit:
        yield from _of_visit(visit)
    elif step.verify and not ending.instance.is_loop:
        yield Omission(key, "was taken over as done, without its check")


def _of_visit(visit: Visit) -> Iterator[Omission]:
    if visit.check == "unverified":
        yield Omission(visit.instance.key, _NO_PERMISSION)
    if visit.unsettled and not visit.waiting:
        yield Omission(visit.instance.key, "was let through, though its check never settled")
    if visit.approval == "stale":
        yield Omission(visit.instance.key, "was approved for files that then changed")
    if visit.waiver:
        yield Omission(visit.instance.key, "needed no approval", visit.waiver)


def _matters(run: Workflow, node: Node) -> bool:
    return node.step.required or _has_check(node) or run.holds_gate(node)


def _has_check(node: Node) -> bool:
    steps = (each.step for each in (node, *node.walk()))
    return any(step.verify or isinstance(step.action, RunCommand) for step in steps)
