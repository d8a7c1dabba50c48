"""A person's retry of a failed run, which keeps what was finished."""

from waypost.domain.core.errors import NotFound, Refused
from waypost.domain.core.events import ApprovalRequested, Event, RunReopened, TimerSet
from waypost.domain.core.vocabulary import START
from waypost.domain.expressions.tree import paths
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.following import reopen, resume_groups
from waypost.domain.workflow.flow.outcomes import endings, left_failed
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.moves.taking import done
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Ask


def retry(decision: Decision, step: str) -> list[Event]:
    run = decision.run
    if not run.finished or run.outcome != "failure":
        raise Refused("Not failed", "Only a run that has ended as a failure can be retried.")
    root = run.definition.root.only
    stopped, failed = _stopped(run, root)
    failed += [cause for end in failed if end.step.ends for cause in _causes(run, end)]
    unfinished = [v for v in run.active.values() if not v.ready and not v.waiting]
    failed += [visit.instance for visit in unfinished if visit.instance.is_leaf or visit.capped]
    if step:
        failed.append(_named(run, step))
    elif not failed and not run.active:
        failed = [ending.instance for ending in left_failed(run)]
    if not (failed or stopped or run.active):
        raise Refused("Nothing to retry", "No step failed. Name the step to reopen, with --step.")
    trail = run.trail[1:] if run.trail[0] == START else run.trail
    decision.record(RunReopened(run.definition.name, trail))
    for group in stopped:
        resume_groups(decision, group)
    for instance in sorted(failed, key=lambda each: each.order, reverse=True):
        if decision.run.scope_of(instance.parent):  # or else it was reopened with its group
            resume_groups(decision, instance.parent)
            reopen(decision, instance, _why(run, instance))
    _wait_again(decision)
    if run.definition.is_plain and failed:
        first = min(failed, key=lambda each: each.order)
        decision.feedback = _why(run, first)
        decision.then(Task.START, first)
    return done(decision)


def _wait_again(decision: Decision) -> None:
    """Ask again what was unanswered when the run ended, and restart its timers."""
    run = decision.run
    for visit in run.visits():
        if visit.waiting:
            name, key = visit.instance.step.name, decision.key(visit.instance)
            decision.record(
                ApprovalRequested(
                    name, visit.asked, visit.work.note, key, run.code_now(visit.instance)
                )
            )
    for _, timed in run.timers.values():
        if timed.step.timeout:
            decision.record(TimerSet(timed.step.name, timed.key, timed.step.timeout))


def _stopped(run: Workflow, group: Instance) -> tuple[list[Instance], list[Instance]]:
    """Return the groups that a failure stopped, outermost first, and the steps that failed."""
    scope = run.scope_of(group)
    groups = [group] if scope and (scope.stops or group.key) else []
    steps: list[Instance] = []
    causes = {stop.by for stop in scope.stops} if scope else set()
    for child in run.children(group):
        ending = run.endings.get(child.key)
        if child.key in run.scopes or (
            child.key in causes and ending and ending.scope and not ending.visit
        ):
            inner_groups, inner_steps = _stopped(run, child)
            groups, steps = groups + inner_groups, steps + inner_steps
        elif child.key in causes:
            steps.append(child)
    return groups, steps


def _causes(run: Workflow, end: Instance) -> list[Instance]:
    """Return the failures and answers that led to a `finish`. Unless reopened, they would again."""
    read = paths(end.step.when) if end.step.when else ()
    names = {end.node.namespace + path[1] for path in read if path[0] == "steps" and path[1:]}
    return [
        ending.instance
        for ending in endings(run)
        if ending.instance.step.name in names
        and end.suffix.startswith(ending.instance.suffix)
        and (
            ending.result == "failed"
            or (ending.result == "passed" and isinstance(ending.instance.step.action, Ask))
        )
    ]


def _named(run: Workflow, key: str) -> Instance:
    known = [ending.instance for ending in endings(run)] + [v.instance for v in run.active.values()]
    if found := next((instance for instance in known if instance.key == key), None):
        called_off = [each for each in found.parent.lineage() if not run.scope_of(each)]
        return called_off[-1] if called_off else found
    near = [each.key for each in known if each.step.name == key] or [each.key for each in known]
    raise NotFound("Unknown step", f"The run has done no '{key}'. It has: {', '.join(near[:30])}.")


def _why(run: Workflow, instance: Instance) -> str:
    ending = run.endings.get(instance.key)
    failed = f" It had failed. {ending.note}" if ending and ending.result == "failed" else ""
    return f"A person asked for '{instance.key}' to be done again.{failed}".strip()
