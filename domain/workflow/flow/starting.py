"""Starting a step's work, for every type of step."""

from itertools import takewhile

from waypost.domain.core.events import ActionOpened, TimerSet
from waypost.domain.expressions.evaluate import ExpressionError, evaluate, render
from waypost.domain.expressions.schemas import Misfit, bind
from waypost.domain.expressions.tree import Expression, Json
from waypost.domain.expressions.values import as_json
from waypost.domain.workflow.events import GroupStarted, GroupStopped, StepReady
from waypost.domain.workflow.flow.closing import close, conclude
from waypost.domain.workflow.flow.conditions import Fault
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.freshness import ask, defer
from waypost.domain.workflow.flow.gates import unanswered_inside
from waypost.domain.workflow.flow.jobs import script_of
from waypost.domain.workflow.flow.regressions import may_succeed
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.names import Names
from waypost.domain.workflow.outputs import accepted
from waypost.domain.workflow.progress import Visit, Work
from waypost.domain.workflow.steps import Ask, Compute, End, Group, RunCommand, Use, Wait


def start(decision: Decision, instance: Instance) -> None:
    """Start a step. Any `Fault` is raised before anything is recorded."""
    step, key, run = instance.step, decision.key(instance), decision.run
    if step.template:
        try:
            render(step.template, Names(run, instance))
        except ExpressionError as error:
            raise Fault("prompt", error) from None
    match step.action:
        case None:
            decision.record(StepReady(step.name, key, _feedback(decision, instance)))
        case Group() | Use():
            decision.record(GroupStarted(step.name, key, inputs=_inputs(decision, instance)))
            set_timer(decision, instance)
            decision.then(Task.WAKE, instance)
        case RunCommand():
            script_of(run, instance)
            _open(decision, instance)
        case Ask():
            _open(decision, instance)
            ask(decision, instance, "gate")
        case Wait(seconds):
            decision.record(ActionOpened(step.name, instance=key))
            decision.record(TimerSet(step.name, key, min(seconds, step.timeout or seconds), True))
        case Compute(expression):
            try:
                value = value_of(decision, "value", expression, Names(run, instance))
                value = accepted(run, step, value)
            except Misfit as misfit:
                raise Fault("value", misfit) from None
            _open(decision, instance)
            conclude(decision, decision.run.active[key], Work(output=value))
        case End(outcome):
            playbook = _playbook_of(instance)
            if outcome == "success" and (gate := unanswered_inside(run, playbook, cautious=False)):
                raise Fault("finish", f"'{gate.key}' needs a person's answer before a success")
            decision.record(ActionOpened(step.name, instance=key))
            _end_early(decision, instance, outcome)


def take_up(decision: Decision, deferred: Visit) -> None:
    """Continue a step that was waiting for the kept checks."""
    match deferred.instance.step.action:
        case Ask():
            ask(decision, deferred.instance, "gate")
        case End(outcome):
            _end_early(decision, deferred.instance, outcome)
        case _:
            conclude(decision, deferred, Work())


def set_timer(decision: Decision, instance: Instance) -> None:
    if (seconds := instance.step.timeout) and instance.key not in decision.run.timers:
        decision.record(TimerSet(instance.step.name, instance.key, seconds))


def value_of(decision: Decision, key: str, expression: Expression, names: Names) -> Json:
    """Evaluate a value that will be stored, and count its size."""
    try:
        value = evaluate(expression, names)
        decision.computed += len(as_json(value))
    except ExpressionError as error:
        raise Fault(key, error) from None
    return value


def _open(decision: Decision, instance: Instance) -> None:
    decision.record(ActionOpened(instance.step.name, instance=instance.key))
    set_timer(decision, instance)


def _feedback(decision: Decision, instance: Instance) -> str:
    """Why the run came back to this step, or to a group that holds it."""
    arrivals = decision.run.arrivals
    if not arrivals:
        return decision.feedback
    around = (arrivals.get(each.key) for each in instance.lineage())
    return next((each.feedback for each in around if each and each.feedback), decision.feedback)


def _inputs(decision: Decision, instance: Instance) -> dict[str, Json] | None:
    if not isinstance(use := instance.step.action, Use):
        return None
    names = Names(decision.run, instance)
    given = {name: value_of(decision, "with", value, names) for name, value in use.given.items()}
    try:
        return bind(use.inputs, given)
    except Misfit as misfit:
        raise Fault("with", misfit) from None


def _playbook_of(instance: Instance) -> Instance:
    return next(each for each in instance.lineage() if each.node is instance.node.playbook)


def _end_early(decision: Decision, instance: Instance, outcome: str) -> None:
    """End the playbook that contains this step. Inside `uses`, that does not end the run."""
    playbook = _playbook_of(instance)
    if outcome == "success" and not playbook.key and not may_succeed(decision):
        if instance.key in decision.run.active:
            defer(decision, instance)
        return
    reason = decision.run.active[instance.key].prompt
    work = Work("passed" if outcome == "success" else "failed", reason)
    close(decision, instance, work, "verified")
    why = f"'{instance.key}' ended the playbook"
    if outcome == "success":
        decision.record(
            GroupStopped(playbook.step.name, playbook.key, instance.key, reason, "passed")
        )
        for child in decision.run.children(playbook):
            decision.withdraw(child, why)
        decision.then(Task.WAKE, playbook)
        return
    # Each group fails separately, so that a retry finds what was finished in it.
    for by in takewhile(lambda each: each != playbook, instance.lineage()):
        decision.record(GroupStopped(by.parent.step.name, by.parent.key, by.key, reason))
    for visit in decision.run.visits():
        if visit.instance.is_within(playbook):
            decision.withdraw(visit.instance, why)
            decision.then(Task.WAKE, visit.instance.parent)
    decision.then(Task.WAKE, instance.parent)
