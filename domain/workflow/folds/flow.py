"""Folding the events that say where a run goes: groups, rounds, routes and reopening."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from waypost.domain.core.events import Event
from waypost.domain.workflow import events
from waypost.domain.workflow.folds.clearing import (
    dependents,
    forget_inside,
    reopen,
    with_scope,
    without,
)
from waypost.domain.workflow.folds.places import abandon
from waypost.domain.workflow.folds.scopes import end, marked
from waypost.domain.workflow.folds.trails import trail_out_of, trail_to
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.outputs import group_output
from waypost.domain.workflow.progress import Arrival, Ending, Scope, has
from waypost.domain.workflow.state import Workflow


def route_key(run: Workflow, failed: Instance, target: Instance) -> str:
    """The key of a route's count. It is separate for each item and each run of the target's
    group."""
    return f"{failed.key}>{target.key}@{run.scopes[target.parent.key].number}"


def leads_back(run: Workflow, target: Instance) -> bool:
    return has(run.scopes[target.parent.key].started, target.slot)


def _group_started(run: Workflow, event: events.GroupStarted) -> Workflow:
    group, number = run.definition.instance(event.step, event.instance), run.counter + 1
    run = abandon(run, [group], sparing=group.key)
    if event.items is not None:
        run = forget_inside(run, group)  # an earlier round had other items
        run = replace(run, sizes=run.sizes.insert(group.key, len(event.items)))
    scope = Scope(number, items=event.items, inputs=event.inputs, trail=trail_to(run, group))
    return replace(run, counter=number, scopes=marked(run, group, False) | {group.key: scope})


def _group_stopped(run: Workflow, event: events.GroupStopped) -> Workflow:
    scope = run.scopes[event.instance]
    return with_scope(run, event.instance, replace(scope, stops=(*scope.stops, event)))


def _group_ended(run: Workflow, event: events.GroupEnded) -> Workflow:
    """Fold a group's end. One whose list or inputs could not be evaluated ends without starting."""
    group = run.definition.instance(event.step, event.instance)
    scope, visit = run.scopes.get(group.key), run.active.get(group.key)
    ending = Ending(
        group,
        event.result,
        event.note,
        group_output(run, group) if scope else None,
        visit=visit,
        code=visit.checked if visit else None,
        scope=scope,
        trail=trail_out_of(run, group) if scope else trail_to(run, group),
    )
    return end(run, ending, counter=run.counter + 1)


def _group_resumed(run: Workflow, event: events.GroupResumed) -> Workflow:
    group = run.definition.instance(event.step, event.instance)
    scope = run.scope_of(group)
    assert scope
    if event.step and group.key not in run.scopes:
        run = reopen(run, dependents(run, group))
        run = replace(run, endings=run.endings.remove(group.key), scopes=marked(run, group, False))
    run = replace(run, counter=run.counter + 1, active=without(run.active, group.key))
    number = scope.number if event.by_rule else run.counter
    return with_scope(run, group.key, replace(scope, number=number, stops=()))


def _round_started(run: Workflow, event: events.RoundStarted) -> Workflow:
    key, arrivals = event.instance, run.arrivals
    if event.round > 1:
        arrivals = arrivals | {key: Arrival("", run.endings[key].trail)}
    rounds = run.rounds.insert(key, event.round)
    return replace(run, rounds=rounds, arrivals=arrivals, active=without(run.active, key))


def _route_taken(run: Workflow, event: events.RouteTaken) -> Workflow:
    failed = run.definition.instance(event.step, event.instance)
    target = failed.toward(run.definition.nodes[event.goto])
    key, was_capped = route_key(run, failed, target), failed.key in run.active
    run = replace(
        run,
        routed=run.routed.insert(key, 1 if was_capped else run.routed.get(key, 0) + 1),
        arrivals=run.arrivals
        | {target.key: Arrival(event.feedback, run.endings[failed.key].trail)},
        active=without(run.active, failed.key),
        scopes=marked(run, failed, ended=True),
    )
    if leads_back(run, target):
        return run
    scope = run.scopes[target.parent.key]
    between = sum(1 << slot for slot in target.node.upstream()) & ~scope.started
    scope = replace(
        scope, bypassed=scope.bypassed | between, bypass_reason=f"'{event.step}' failed"
    )
    return with_scope(run, target.parent.key, scope)


def _reopened(run: Workflow, event: events.StepsReopened) -> Workflow:
    target = run.definition.instance(event.step, event.instance)
    ending, arrivals = run.endings.get(target.key), run.arrivals
    if event.feedback and ending:
        arrivals = arrivals | {target.key: Arrival(event.feedback, ending.trail)}
    later = dependents(run, target)
    run = reopen(abandon(run, later), [target, *later])
    return replace(run, arrivals=arrivals, position=target.node.leaves.start)


FOLDS: dict[type[Event], Callable[[Workflow, Any], Workflow]] = {
    events.GroupStarted: _group_started,
    events.GroupStopped: _group_stopped,
    events.GroupEnded: _group_ended,
    events.GroupResumed: _group_resumed,
    events.RoundStarted: _round_started,
    events.RouteTaken: _route_taken,
    events.StepsReopened: _reopened,
}
