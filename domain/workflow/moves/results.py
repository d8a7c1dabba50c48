"""Recording the results of checks, shell commands and timers."""

from math import inf

from waypost.domain.core.events import (
    CommandStarted,
    Event,
    OutcomeCheckFinished,
    OutcomeSet,
    TimerEnded,
)
from waypost.domain.core.vocabulary import Result
from waypost.domain.expressions.schemas import Misfit
from waypost.domain.workflow.commands import RecordCheck, RecordCommand, RecordMerge, StartCommand
from waypost.domain.workflow.events import CheckFinished, KeptCheckFinished, MergeFinished
from waypost.domain.workflow.flow.closing import conclude, fail
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.jobs import has_job, needs_command
from waypost.domain.workflow.flow.regressions import regress
from waypost.domain.workflow.flow.starting import set_timer
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.moves.taking import done, resume
from waypost.domain.workflow.outputs import parsed
from waypost.domain.workflow.progress import Work
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Wait


def record_check(decision: Decision, check: RecordCheck) -> list[Event]:
    """Record a check's result, unless the run moved on. An agent's step closes at its next call."""
    visit = decision.run.numbered(check.visit)
    if visit is None or not visit.checking:
        return []
    if decision.run.finished:
        return _record_outcome(decision.run, check)
    instance = visit.instance
    key = decision.key(instance)
    if visit.kept:
        _record_kept_check(decision, instance, check)
        return done(decision)
    name = instance.step.name
    decision.record(CheckFinished(name, check.result, check.output, key, check.began_on))
    if not visit.turn:
        resume(decision, decision.run.active[key])
    return done(decision)


def _record_outcome(run: Workflow, check: RecordCheck) -> list[Event]:
    ended = OutcomeCheckFinished(check.result, check.output)
    if check.result == "unverified":
        return [ended, OutcomeSet(run.claimed, by="agent")] if run.claimed else [ended]
    return [ended, OutcomeSet("success" if check.result == "passed" else "failure", by="command")]


def _record_kept_check(decision: Decision, instance: Instance, check: RecordCheck) -> None:
    name, code = instance.step.name, check.began_on
    decision.record(KeptCheckFinished(name, instance.key, check.result, check.output, code))
    decision.then(Task.WAKE, decision.run.definition.root.only)
    if check.result == "failed":
        note = f"It had passed, but fails on the files as they are now. {check.output}"
        regress(decision, instance, Work("failed", note.strip(), code=code))


def start_command(decision: Decision, command: StartCommand) -> list[Event]:
    """Give a command or check to a runner. If several ask for it, the first wins."""
    visit = decision.run.numbered(command.visit)
    if visit is None or not has_job(visit) or visit.runner != command.replacing:
        return []
    name, key = visit.instance.step.name, decision.key(visit.instance)
    decision.record(CommandStarted(name, key, command.runner, again=bool(visit.runner)))
    if not (visit.kept or visit.merging):
        # a driver stops the timer while the command cannot start
        set_timer(decision, visit.instance)
    return decision.events


def record_command(decision: Decision, ended: RecordCommand) -> list[Event]:
    visit = decision.run.numbered(ended.visit)
    if visit is None or not needs_command(visit) or visit.runner != ended.runner:
        return []
    output, problem = ended.stdout, ended.problem
    try:
        output = parsed(visit.instance.step, ended.stdout)
    except Misfit as misfit:
        problem = problem or f"Its output does not fit `returns`: {misfit}."
    result: Result = "failed" if problem else "passed"
    work = Work(result, problem, output, exit_code=ended.exit_code, code=ended.began_on)
    conclude(decision, visit, work)
    return done(decision)


def record_merge(decision: Decision, merge: RecordMerge) -> list[Event]:
    visit = decision.run.numbered(merge.visit)
    if visit is None or not visit.merging:
        return []
    instance = visit.instance
    decision.record(MergeFinished(instance.step.name, instance.key, merge.problem))
    if merge.problem:
        fail(decision, instance, merge.problem)
    else:
        conclude(decision, decision.run.active[instance.key], Work())
    return done(decision)


def expire(decision: Decision, number: int) -> list[Event]:
    """End a pause, or fail a step whose time is up. A timeout never passes a step."""
    run = decision.run
    instance = next((timed for n, timed in run.timers.values() if n == number), None)
    if instance is None or run.finished:
        return []
    step = instance.step
    decision.record(TimerEnded(step.name, instance.key, fired=True))
    if isinstance(step.action, Wait) and step.action.seconds <= (step.timeout or inf):
        conclude(decision, run.active[instance.key], Work())
    else:
        for child in run.children(instance):
            decision.withdraw(child, f"'{instance.key}' ran out of time")
        fail(decision, instance, f"It timed out after {step.timeout:g} seconds.")
    return done(decision)
