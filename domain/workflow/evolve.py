"""The fold from a workflow's events to its state."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from waypost.domain.core import events as core
from waypost.domain.core import run as common
from waypost.domain.workflow import events
from waypost.domain.workflow.folds import flow, keeping, places, visits
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow


def evolve(run: Workflow, event: core.Event) -> Workflow:
    return _FOLDS.get(type(event), common.evolve)(run, event)


def _finished(run: Workflow, event: core.RunFinished) -> Workflow:
    ruled = event.by_rule and event.outcome == "failure"
    trail = event.after or run.trail
    run = replace(common.evolve(run, event), ended_on=event.code)
    return replace(run, failed_by_rule=ruled, reason=event.reason, trail=trail)


def _outcome_check_started(run: Workflow, event: core.OutcomeCheckStarted) -> Workflow:
    visit = Visit(run.definition.root.only, run.counter + 1, check="running")
    return replace(run, counter=visit.number, outcome_check=visit, claimed=event.claimed)


def _outcome_known(run: Workflow, event: core.OutcomeSet | core.OutcomeCheckFinished) -> Workflow:
    return replace(common.evolve(run, event), outcome_check=None)


def _retried(run: Workflow, event: core.RunReopened) -> Workflow:
    held = (v for v in run.active.values() if v.turn and v.number == run.lead)
    step = next((visit.instance.step.name for visit in held), None)
    run = replace(common.evolve(run, event), kept_check=None, rechecks={})
    return replace(run, step=step, failed_by_rule=False, reason="", ended_on=None)


_FOLDS: dict[type[core.Event], Callable[[Workflow, Any], Workflow]] = {
    core.RecommendationFollowed: lambda run, _: run,
    core.RunFinished: _finished,
    core.OutcomeCheckStarted: _outcome_check_started,
    core.OutcomeCheckFinished: _outcome_known,
    core.OutcomeSet: _outcome_known,
    core.RunReopened: _retried,
    events.PlanSet: lambda run, plan: replace(run, strict=plan.strict, servers=plan.servers),
    events.InputsGiven: lambda run, e: replace(run, inputs=e.inputs, setting=e.setting),
    events.ContextDeclared: lambda run, e: replace(run, context=run.context.union(e.names)),
    events.ProjectConfirmed: lambda run, _: replace(run, confirmed=True),
    **visits.FOLDS,
    **flow.FOLDS,
    **keeping.FOLDS,
    **places.FOLDS,
}
