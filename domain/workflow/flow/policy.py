"""The response to a failure: the author's `on_failure`, as far as the gates allow it."""

from typing import Literal

from waypost.domain.expressions.tree import paths
from waypost.domain.workflow.flow.conditions import is_true
from waypost.domain.workflow.flow.gates import unanswered
from waypost.domain.workflow.flow.keeping import MAX_RECHECKS
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.progress import Ending
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Ask, Route

Response = Route | Literal["stop", "continue", "again", "round"]
"""`again` hands the same step out once more. `round` leaves the failure to the step's `until`."""


def response(run: Workflow, failure: Ending) -> Response:
    """Choose the response to a failure. Raises `Fault` if a route's condition is invalid."""
    instance, step = failure.instance, failure.instance.step
    if failure.scope and instance.is_loop:
        stopped = failure.scope.stops or unanswered(run, instance)
        return "stop" if stopped else "continue"
    names = Names(run, instance)
    for route in step.routes:
        if route.when is None or is_true("on_failure", route.when, names):
            return route
    if was_rejected(failure):
        return "again"
    visit = failure.visit
    if visit and visit.kept:
        return Route(step.name, MAX_RECHECKS)
    if step.on_failure == "continue":
        return instead_of_passing_gate(failure) if unanswered(run, instance) else "continue"
    if step.on_failure == "stop":
        return "stop"
    if _reads_own_result(failure):
        return "round"
    if visit is None or not visit.turn:
        return "stop"
    if was_driven(failure):
        return "again" if visit.check == "failed" else "stop"
    return "again" if step.verify or unanswered(run, instance) else "continue"


def instead_of_passing_gate(failure: Ending) -> Literal["again", "stop"]:
    """Choose a response that passes no gate. An agent can retry, but a command would fail for
    ever."""
    by_agent = failure.visit and failure.visit.turn and not was_driven(failure)
    return "again" if by_agent or was_rejected(failure) else "stop"


def was_rejected(failure: Ending) -> bool:
    asks = isinstance(failure.instance.step.action, Ask)
    return failure.visit is not None and failure.visit.approval == "rejected" and not asks


def was_driven(failure: Ending) -> bool:
    return bool(failure.visit and failure.visit.holder and failure.visit.holder.driver)


def _reads_own_result(failure: Ending) -> bool:
    """Whether a step's `until` reads its own result, and so already handles its failure."""
    node = failure.instance.node
    own = ("steps", node.step.name.removeprefix(node.namespace))
    read = paths(node.step.until) if node.step.until and not failure.instance.is_loop else ()
    return any(path[:2] == own and path[2:3] in (("result",), ("exit_code",)) for path in read)
