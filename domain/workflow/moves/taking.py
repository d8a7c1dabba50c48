"""Handing a step to an agent, and recording whether its move followed the recommendation."""

from waypost.domain.core.errors import Departure, InvalidInput
from waypost.domain.core.events import (
    ActionOpened,
    Event,
    Holder,
    RecommendationIgnored,
    StepSkipped,
)
from waypost.domain.core.run import judge
from waypost.domain.core.vocabulary import END, Mode
from waypost.domain.expressions.schemas import Misfit
from waypost.domain.workflow.flow.closing import conclude
from waypost.domain.workflow.flow.decision import Decision, Task
from waypost.domain.workflow.flow.following import follow
from waypost.domain.workflow.flow.judging import finishing
from waypost.domain.workflow.flow.starting import set_timer
from waypost.domain.workflow.flow.turns import settle
from waypost.domain.workflow.isolation import takeable
from waypost.domain.workflow.outputs import accepted
from waypost.domain.workflow.progress import Visit, Work
from waypost.domain.workflow.state import Workflow

MAX_RECOMMENDED = 20


def submit(decision: Decision, visit: Visit, work: Work, fetched: bool = True) -> None:
    """Accept an agent's report of its step. An output that does not fit leaves the step open."""
    step = visit.instance.step
    if not visit.submitted and (step.returns is not None or work.output is not None):
        try:
            output = accepted(decision.run, step, work.output, work.result)
        except Misfit as misfit:
            raise InvalidInput(
                "Invalid output",
                f"The output of '{visit.instance.key}' was refused: {misfit}. The step is still "
                "open, so make the same call with an output that fits.",
                returns=step.returns,
            ) from None
        work = Work(work.result, work.note, output, work.cost)
    conclude(decision, visit, work, fetched)


def catch_up(decision: Decision) -> None:
    """Apply the check results and answers that have arrived, and start a run that has not
    started."""
    if not decision.run.active and not decision.agenda:
        decision.then(Task.WAKE, decision.run.definition.root.only)
    settle(decision)
    while not decision.finish:
        for visit in decision.run.under_way():
            if visit.decided:
                resume(decision, visit)
                break
        else:
            return


def resume(decision: Decision, visit: Visit) -> None:
    if visit.capped:
        follow(decision, visit.instance, allowed=True)
    else:
        conclude(decision, visit, Work())
    settle(decision)


def go_on(decision: Decision) -> list[Event]:
    """End the lead agent's move, handing it a ready step if it holds none."""
    catch_up(decision)
    ready = [] if decision.finish or decision.run.step else takeable(decision.run)
    return hand_out(decision, ready)


def hand_out(decision: Decision, among: list[Visit], holder: Holder | None = None) -> list[Event]:
    """End a caller's move, handing it the first of the steps that it could take."""
    run, events = decision.run, decision.events
    taken = among[0] if among else None
    if taken:
        landing = taken.instance.step.name
    else:
        landing = END if decision.finish else run.current_step.name
    if run.mode is Mode.ENFORCE:
        require_skippable(run, events, landing)
    if taken:
        decision.forget_ready(taken.instance)
    if decision.expected:
        ignored = RecommendationIgnored((decision.expected,), landing)
        events += [] if run.mode is Mode.OBSERVE else [ignored]
    elif decision.judged and (taken or decision.finish):
        names = dict.fromkeys(visit.instance.step.name for visit in among[:MAX_RECOMMENDED])
        events += judge(run, tuple(names) or (END,), landing)
    if taken:
        instance, step = taken.instance, taken.instance.step
        missing = run.lacks(step) if step.needs else ()
        events.append(
            ActionOpened(landing, missing, taken.feedback, decision.key(instance), holder)
        )
        set_timer(decision, instance)
    return done(decision)


def done(decision: Decision) -> list[Event]:
    settle(decision)
    if not decision.finish:
        return decision.events
    return [*decision.events, *finishing(decision.run, decision.finish)]


def require_skippable(run: Workflow, events: list[Event], attempted: str) -> None:
    """Refuse a move that skips a step which `enforce` protects."""
    process = run.definition
    names = [e.step for e in events if type(e) is StepSkipped and e.by == "caller"]
    for name in names if run.mode is Mode.ENFORCE else ():
        required = process.nodes[name].step.required
        if required or not process.allow_skipping:
            why = "is required" if required else "is in a workflow that allows no skipping"
            raise Departure(
                "Step required",
                f"'{name}' {why}, and this run is under enforce. Do '{names[0]}' next.",
                attempted=attempted,
                allowed=names[:1],
            )
