"""Folding the events of one visit, from ready to closed."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from rpds import List

from waypost.domain.code import CodeVersion
from waypost.domain.core import events as core
from waypost.domain.workflow import events
from waypost.domain.workflow.folds.clearing import forget, rewind, void, withdraw, without
from waypost.domain.workflow.folds.places import abandon
from waypost.domain.workflow.folds.scopes import end, marked
from waypost.domain.workflow.folds.trails import extended, trail_to
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.names import filled_prompt
from waypost.domain.workflow.outputs import or_note
from waypost.domain.workflow.progress import Ending, Visit, Work
from waypost.domain.workflow.state import Workflow


def attempt_key(run: Workflow, instance: Instance) -> str:
    """The key under which attempts are counted. Each round counts separately."""
    rounds = [run.rounds.get(each.key) for each in instance.lineage() if each.step.until]
    return f"{instance.key}{rounds}" if rounds else instance.key


def _arrive(run: Workflow, event: events.StepReady | core.ActionOpened) -> tuple[Workflow, Visit]:
    instance = run.definition.instance(event.step, event.instance)
    if not event.instance:
        run = rewind(run, instance.node.slot)
    if (visit := run.active.get(instance.key)) and visit.ready:
        return run, visit
    prompt = filled_prompt(run, instance)
    if visit:
        run = void(run, instance.key, "its lease ran out, and another worker claimed it")
    trail = visit.trail if visit else trail_to(run, instance)
    return run, Visit(instance, 0, True, event.feedback, prompt, trail=trail)


def _begin(run: Workflow, visit: Visit, **changes: object) -> Workflow:
    instance = visit.instance
    return replace(
        run,
        active=run.active | {instance.key: visit},
        scopes=marked(run, instance, ended=False),
        position=instance.node.leaves.start,
        **changes,
    )


def _ready(run: Workflow, event: events.StepReady) -> Workflow:
    return _begin(*_arrive(run, event))


def _opened(run: Workflow, event: core.ActionOpened) -> Workflow:
    run, visit = _arrive(run, event)
    number, turn, holder = run.counter + 1, run.turns + 1, event.holder
    if visit.instance.step.action:
        return _begin(run, replace(visit, number=number, ready=False), counter=number)
    visit = replace(visit, number=number, ready=False, turn=turn, holder=holder)
    if holder:
        claims = run.claims.insert(holder.token, number) if holder.token else run.claims
        return _begin(run, visit, counter=number, turns=turn, claims=claims)
    return _begin(
        run, visit, counter=number, turns=turn, lead=number, lead_turn=turn, step=event.step
    )


def _closed(run: Workflow, event: core.ActionClosed) -> Workflow:
    instance = run.definition.instance(event.step, event.instance)
    key, number, bit = instance.key, run.counter + 1, instance.node.leaf_bits
    visit, failed = run.active.get(key), event.result == "failed"
    if visit and not (failed or visit.submitted or visit.waiver):
        trail, visit = visit.trail, None
    else:
        trail = visit.trail if visit else trail_to(run, instance)
    if failed:
        failures = run.failures.insert(key, run.failures.get(key, 0) + 1)
        run = replace(run, failures=failures, last_failed=instance.node.slot)
    if event.instance:
        output = or_note(instance.step, event.output, event.note)
        trail = extended(trail, event.step, event.result)
        ending = Ending(
            instance, event.result, event.note, output, event.exit_code,
            visit=visit, trail=trail, number=number, code=event.code,
        )  # fmt: skip
        run = _with_variables(run, ending)
        attempts = run.attempts.insert(attempt_key(run, instance), event.attempt)
        run = replace(run, attempts=attempts, trail=trail)
    else:
        note = event.note if failed else ""
        ending = Ending(instance, event.result, note, visit=visit, code=event.code)
    return end(
        run,
        ending,
        counter=number,
        closed=run.closed | bit,
        skipped=run.skipped & ~bit,
        failed=run.failed | bit if failed else run.failed & ~bit,
        context=run.context.union(event.outputs) if event.outputs else run.context,
    )


def _with_variables(run: Workflow, ending: Ending) -> Workflow:
    if ending.result != "passed" or not isinstance(ending.output, dict):
        return run
    variables, namespace = run.variables, ending.instance.node.namespace
    for field, value in ending.output.items():
        earlier = variables.get(namespace + field, List())
        variables = variables.insert(namespace + field, earlier.push_front((ending.number, value)))
    return replace(run, variables=variables)


def _skipped(run: Workflow, event: core.StepSkipped) -> Workflow:
    instance = run.definition.instance(event.step, event.instance)
    visit, bits, by_caller = (
        run.active.get(instance.key),
        instance.node.leaf_bits,
        event.by == "caller",
    )
    trail = visit.trail if visit else trail_to(run, instance)
    if not instance.is_leaf:
        run = withdraw(forget(run, instance), instance, "it was skipped")
    elif not event.instance and not visit:
        run = replace(run, active={})  # a plain workflow records no route out of a cap
    return end(
        run,
        Ending(instance, "skipped", event.reason, by_caller=by_caller, trail=trail),
        skipped=run.skipped | bits & ~run.closed if event.instance else run.skipped | bits,
        missed=run.missed | bits if by_caller and instance.step.required else run.missed,
    )


def _during(run: Workflow, event: Any, **changes: object) -> Workflow:
    """Update the visit that an event is about. A group has one only once its steps have ended."""
    instance = run.definition.instance(event.step, getattr(event, "instance", ""))
    if visit := run.active.get(instance.key):
        return replace(run, active=run.active | {instance.key: replace(visit, **changes)})
    number = run.counter + bool(event.instance)
    return _begin(run, replace(Visit(instance, number), **changes), counter=number)


def _with_note(
    run: Workflow,
    event: events.CheckStarted
    | events.StepDeferred
    | events.MergeRequested
    | core.ApprovalRequested,
) -> Work:
    visit = run.active.get(event.instance or event.step)
    return replace(visit.work if visit else Work(), note=event.note)


def _check_started(run: Workflow, event: events.CheckStarted) -> Workflow:
    rechecks = run.active[event.instance or event.step].rechecks + 1 if event.again else 0
    return _during(
        run, event, check="running", runner="", work=_with_note(run, event),
        rechecks=rechecks, unsettled=False, deferred=False,
    )  # fmt: skip


def _of_job(run: Workflow, event: core.CommandStarted | core.RunPaused, **changes: Any) -> Workflow:
    """Change the visit whose job an event is about."""
    if run.outcome_check:
        return replace(run, outcome_check=replace(run.outcome_check, **changes))
    if run.kept_check and run.kept_check.instance.key == event.instance:
        return replace(run, kept_check=replace(run.kept_check, **changes))
    return _during(run, event, **changes)


def _asked(run: Workflow, event: core.ApprovalRequested) -> Workflow:
    if isinstance(event.code, CodeVersion) and event.code.folder == run.folder:
        run = replace(run, asked_on=event.code)
    return _during(
        replace(run, rechecks={}), event, approval="pending", work=_with_note(run, event),
        capped=event.why == "cap", unsettled=event.why == "unsettled", rechecks=0, deferred=False,
    )  # fmt: skip


def _granted(run: Workflow, event: core.ApprovalGranted) -> Workflow:
    if not event.instance and run.active[event.step].capped:
        run = replace(run, failures=run.failures.insert(event.step, 1))
    said = {"comment": event.comment, "answer": event.answer}
    return _during(run, event, approval="granted", approved=event.code, **said)


def _observed(run: Workflow, event: core.ToolObserved) -> Workflow:
    key = event.instance or event.step
    if run.finished or not (visit := run.active.get(key)) or not visit.turn:
        return run
    return replace(run, active=run.active | {key: replace(visit, observed=True)})


def _merge_requested(run: Workflow, event: events.MergeRequested) -> Workflow:
    return _during(run, event, merge="pending", runner="", work=_with_note(run, event))


def _merge_finished(run: Workflow, event: events.MergeFinished) -> Workflow:
    run = abandon(run, [run.definition.instance(event.step, event.instance)])
    return _during(run, event, merge=None if event.problem else "merged")


def _timer_set(run: Workflow, event: core.TimerSet) -> Workflow:
    timer = run.counter + 1, run.definition.instance(event.step, event.instance)
    return replace(run, counter=timer[0], timers=run.timers | {event.instance: timer})


def _timer_ended(run: Workflow, event: core.TimerEnded) -> Workflow:
    run = void(run, event.instance, "its time ran out") if event.fired else run
    return replace(run, timers=without(run.timers, event.instance))


FOLDS: dict[type[core.Event], Callable[[Workflow, Any], Workflow]] = {
    events.StepReady: _ready,
    core.ActionOpened: _opened,
    core.ActionClosed: _closed,
    core.StepSkipped: _skipped,
    core.StepWithdrawn: lambda run, e: withdraw(
        run, run.definition.instance(e.step, e.instance), e.reason
    ),
    core.ToolObserved: _observed,
    core.CommandStarted: lambda run, e: _of_job(run, e, runner=e.runner, paused=False),
    core.RunPaused: lambda run, e: _of_job(run, e, paused=True),
    events.InstructionsFetched: lambda run, e: _during(run, e, fetched=True),
    events.OutputGiven: lambda run, e: _during(
        run, e, work=Work(output=e.output, cost=e.cost, exit_code=e.exit_code, code=e.code)
    ),
    events.CheckStarted: _check_started,
    events.CheckFinished: lambda run, e: _during(
        run, e, check=e.result, check_output=e.output, checked=e.code
    ),
    events.StepDeferred: lambda run, e: _during(run, e, deferred=True, work=_with_note(run, e)),
    core.ApprovalStale: lambda run, e: _during(run, e, approval="stale"),
    events.GateWaived: lambda run, e: _during(run, e, waiver=e.reason),
    core.ApprovalRequested: _asked,
    core.ApprovalGranted: _granted,
    core.ApprovalRejected: lambda run, e: _during(
        run, e, approval="rejected", comment=e.reason, answer=e.answer
    ),
    events.MergeRequested: _merge_requested,
    events.MergeFinished: _merge_finished,
    core.TimerSet: _timer_set,
    core.TimerEnded: _timer_ended,
}
