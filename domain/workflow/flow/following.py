"""What follows when a step ends: the next step, another round, a route, or a stop."""

from waypost.domain.workflow.events import (
    GroupResumed,
    GroupStopped,
    RoundStarted,
    RouteTaken,
    StepsReopened,
)
from waypost.domain.workflow.flow import policy
from waypost.domain.workflow.flow.conditions import Fault, is_true
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.freshness import ask
from waypost.domain.workflow.flow.gates import unanswered
from waypost.domain.workflow.folds.clearing import dependents
from waypost.domain.workflow.folds.flow import leads_back, route_key
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.progress import Ending
from waypost.domain.workflow.steps import Route

TRIES = 3
"""How often a step with no route may fail its check before a person should be asked."""


def follow(decision: Decision, instance: Instance, allowed: bool = False) -> None:
    """Advance from an ended step. `allowed` means that a person has just lifted its cap."""
    ending = decision.run.endings[instance.key]
    decision.then(Task.WAKE, instance.parent)
    try:
        if ending.result == "failed":
            _recover(decision, ending, allowed)
        elif not (instance.step.until and _repeats(decision, ending, allowed)):
            decision.end_stage(instance)
    except Fault as fault:
        stop(decision, instance, f"'{instance.key}' failed. {fault}")


def reopen(decision: Decision, target: Instance, feedback: str = "") -> None:
    """Reset a step and all that depends on it. The caller is responsible for restarting it."""
    if decision.run.definition.is_plain:
        return
    for instance in (target, *dependents(decision.run, target)):
        decision.withdraw(instance, f"'{target.key}' was reopened")
    decision.record(StepsReopened(target.step.name, target.key, feedback))


def resume_groups(decision: Decision, group: Instance, by_rule: bool = False) -> None:
    """Reactivate a group and those around it, resetting the steps that came after each."""
    for each in reversed(list(group.lineage())):
        scope = decision.run.scopes.get(each.key)
        if scope is None:
            if decision.run.scope_of(each) is None:
                return
            for dependent in dependents(decision.run, each):
                decision.withdraw(dependent, f"'{each.key}' was reopened")
        if scope is None or scope.stops or each.key in decision.run.active:
            decision.record(GroupResumed(each.step.name, each.key, by_rule))
        decision.then(Task.WAKE, each)


def stop(decision: Decision, by: Instance, reason: str, goto: str = "") -> None:
    """Stop a failed step's group from starting more steps. Active work may still finish."""
    group = by.parent
    if all(earlier.by != by.key for earlier in decision.run.scopes[group.key].stops):
        decision.record(GroupStopped(group.step.name, group.key, by.key, reason, goto=goto))
    for visit in decision.run.visits():
        idle = visit.ready or visit.capped or (visit.instance.step.waits and not visit.check)
        if idle and visit.instance.is_within(group) and visit.instance.key != group.key:
            decision.withdraw(visit.instance, f"'{by.key}' failed")
            decision.then(Task.WAKE, visit.instance.parent)


def _recover(decision: Decision, failure: Ending, allowed: bool) -> None:
    run, instance = decision.run, failure.instance
    why = f"'{instance.key}' failed. {failure.note}".strip()
    stops = failure.scope.stops if failure.scope else ()
    if stops and stops[0].reason:
        why = stops[0].reason
    if stops and all(each.goto for each in stops) and not unanswered(run, instance):
        if (
            run.definition.nodes[stops[0].goto].parent is not instance.node.parent
            or instance.is_item
        ):
            stop(decision, instance, why, stops[0].goto)
        return
    response = policy.response(run, failure)
    if response == "continue" and not (failure.scope and run.is_halted(instance.parent)):
        if not (instance.step.until and _repeats(decision, failure, allowed)):
            decision.end_stage(instance)
    elif response == "stop" or run.is_halted(instance.parent):
        stop(decision, instance, why)
    elif isinstance(response, Route):
        _take(decision, failure, response, why, allowed)
    elif response == "round":
        if not _repeats(decision, failure, allowed):
            stop(decision, instance, why)
    elif policy.was_driven(failure) and not policy.was_rejected(failure) and not allowed:
        tired = run.failures[instance.key] % TRIES == 0
        _cap(decision, failure) if tired else _again(decision, instance, why)
    else:
        _again(decision, instance, why)


def _repeats(decision: Decision, ending: Ending, allowed: bool) -> bool:
    """Begin another round, or ask a person for one, unless the step's condition now holds."""
    run, instance, step = decision.run, ending.instance, ending.instance.step
    if step.until is None or instance.is_loop or instance.key not in run.rounds:
        return False
    if not allowed and is_true("until", step.until, Names(run, instance)):
        return False
    done = run.rounds[instance.key]
    if run.is_halted(instance.parent):
        stop(decision, instance, f"'{instance.key}' was stopped before its last round.")
    elif done % step.max_rounds or allowed:
        decision.record(RoundStarted(step.name, instance.key, done + 1))
        decision.then(Task.START, instance)
    else:
        _cap(decision, ending)
    return True


def _take(decision: Decision, failure: Ending, route: Route, why: str, allowed: bool) -> None:
    run, failed = decision.run, failure.instance
    target = failed.toward(run.definition.nodes[route.goto])
    if run.definition.is_plain:
        taken = run.failures[failed.key] - 1
    else:
        taken = run.routed.get(route_key(run, failed, target), 0)
    if taken >= route.max and not allowed:
        _cap(decision, failure)
        return
    back = leads_back(run, target)
    if not back and unanswered(run, failed):
        again = policy.instead_of_passing_gate(failure) == "again"
        _again(decision, failed, why) if again else stop(decision, failed, why)
        return
    decision.record_unless_plain(RouteTaken(failed.step.name, failed.key, route.goto, why))
    decision.feedback = why if run.definition.is_linear else ""
    if not back:
        if target.parent.key != failed.parent.key:
            stop(decision, failed, why, route.goto)
        return
    reopen(decision, target)
    if failed.key in decision.run.endings and not run.definition.is_plain:
        reopen(decision, failed)  # it does not depend on the target
    decision.then(Task.WAKE, target.parent)
    decision.then(Task.START if target == failed else Task.RETURN, target)


def _again(decision: Decision, instance: Instance, why: str) -> None:
    reopen(decision, instance, why)
    decision.feedback = why if decision.run.definition.is_linear else ""
    decision.then(Task.START, instance)


def _cap(decision: Decision, ending: Ending) -> None:
    ask(decision, ending.instance, "cap", ending.note)
