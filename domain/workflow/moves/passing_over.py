"""The caller's own skips: of one step, or of all that is left."""

from waypost.domain.core import run as core
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import Event, OutcomeCheckStarted, RunFinished, StepSkipped
from waypost.domain.core.vocabulary import END
from waypost.domain.workflow.commands import Skip
from waypost.domain.workflow.flow import skipping
from waypost.domain.workflow.flow.conditions import is_surely_false, why_false
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.gates import gate_holds, unanswered, unanswered_inside
from waypost.domain.workflow.flow.judging import finishing
from waypost.domain.workflow.flow.keeping import outdated
from waypost.domain.workflow.flow.regressions import may_succeed
from waypost.domain.workflow.flow.turns import settle
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.isolation import takeable
from waypost.domain.workflow.moves.by_ticket import leave, ticketed
from waypost.domain.workflow.moves.taking import done, go_on, require_skippable
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.progress import Visit, has
from waypost.domain.workflow.state import Workflow


def skip(run: Workflow, command: Skip) -> list[Event]:
    """Skip a ticket's step, or the current one, or else the next one."""
    decision = Decision(run)
    if command.visit is not None:
        visit = ticketed(run, command.visit)
        return _skip(decision, visit, command.reason) if visit else []
    core.require_open(run)
    if not run.active:
        decision.then(Task.WAKE, run.definition.root.only)
        settle(decision)
    if decision.finish:
        return done(decision)
    run = decision.run
    if not run.active:
        raise Refused("Not yours to skip", "Only the kept checks are left, which waypost runs.")
    visit = run.held or next(iter(takeable(run)), None) or run.visit
    if visit.holder:
        raise Refused("Step is held", f"A worker holds '{visit.instance.key}'. Use its ticket.")
    return _skip(decision, visit, command.reason)


def finish(run: Workflow, command: core.Finish) -> list[Event]:
    """End the run. Declaring success skips the remaining steps, under the usual rules for skips."""
    if command.is_overruled(run) or (run.outcome_check and command.by != "person"):
        return []
    if command.outcome != "success":
        return _finish(run, command)
    if capped := next((visit for visit in run.active.values() if visit.capped), None):
        raise gate_holds(run, capped.instance, END)
    if run.failed_by_rule and command.by == "person":
        if gate := unanswered_inside(run, run.definition.root.only):
            raise gate_holds(run, gate, END)
        return _finish(run, command)
    if run.failed_by_rule:
        raise Refused(
            "Run failed",
            "The playbook's own rules ended this run as a failure, so it cannot be a success. "
            "A person can reopen it with `waypost retry`.",
        )
    if run.scopes[""].stops and not run.finished:
        raise Refused("Run failed", "A step has stopped this run, so it cannot be a success.")
    if run.finished and run.outcome != "success" and (unkept := outdated(run)):
        raise Refused(
            "Kept check",
            f"The files had changed since '{unkept[0].instance.key}' passed when this run was "
            "ended, so it cannot be a success. Start a new run, or have a person reopen a failed "
            "one with `waypost retry`.",
        )
    decision, root = Decision(run), run.definition.root
    for node in [] if run.scopes[""].stops else root.children:
        if not has(decision.run.scopes[""].ended, node.slot):
            _pass_over(decision, node.only)
    events = decision.events
    require_skippable(run, events, END)
    left = [e.step for e in events if isinstance(e, StepSkipped) and e.by == "caller"]
    required = any(run.definition.nodes[name].step.required for name in left)
    verdict = core.judge(run, (left[0],), END) if required else []
    if not run.finished and not may_succeed(checking := Decision(run)):
        return done(checking)
    return [*events, *verdict, *_finish(run, command)]


def _finish(run: Workflow, command: core.Finish) -> list[Event]:
    if not run.finished:
        return finishing(run, RunFinished(command.outcome, command.reason, by=command.by))
    claims_success = command.by != "person" and command.outcome == "success" != run.outcome
    if claims_success and run.definition.outcome:
        return [OutcomeCheckStarted("success")]
    return core.finish(run, command)


def _skip(decision: Decision, visit: Visit, reason: str) -> list[Event]:
    run, instance, step = decision.run, visit.instance, visit.instance.step
    if visit.capped or run.is_gate(instance.node):
        raise gate_holds(run, instance, f"skip {step.name}")
    if step.action:
        raise Refused("Not yours to skip", f"waypost itself is carrying out '{instance.key}'.")
    if visit.ready:
        decision.forget_ready(instance)
    decision.expected, decision.judged = step.name if step.required else "", False
    decision.skip(
        instance, StepSkipped(step.name, reason, "caller", instance=decision.key(instance))
    )
    decision.then(Task.WAKE, instance.parent)
    return leave(decision) if visit.holder else go_on(decision)


def _pass_over(decision: Decision, instance: Instance) -> None:
    run, name, key = decision.run, instance.step.name, decision.key(instance)
    if gate := unanswered(run, instance):
        raise gate_holds(run, gate, END)
    skipped = None
    if not has(run.scopes[""].started, instance.slot) or (run.finished and instance.is_leaf):
        skipped = skipping.by_context(run, instance, key)
        names, when = Names(run, instance, before=True, cautious=True), instance.step.when
        if when and is_surely_false(when, names):
            skipped = StepSkipped(name, why_false(when, names), "rule", instance=key)
    decision.skip(instance, skipped or StepSkipped(name, "Finished early", "caller", instance=key))
