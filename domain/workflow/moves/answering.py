"""A person's answer to a gate, a question or a cap."""

from waypost.domain.core.errors import InvalidInput, Refused
from waypost.domain.core.events import ApprovalGranted, ApprovalRejected, Event, RunFinished
from waypost.domain.expressions.schemas import Misfit
from waypost.domain.workflow.commands import Answer
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.moves.taking import done, resume
from waypost.domain.workflow.outputs import accepted
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Ask


def answer(decision: Decision, given: Answer) -> list[Event]:
    """Record an answer. An agent's step closes at its next call, and any other continues at
    once."""
    visit = decision.run.numbered(given.visit)
    options = options_of(visit) if visit else ()
    if not given.approved and not given.reason.strip() and not options:
        raise InvalidInput("Reason required", "Say why, so that the agent knows what to change.")
    if visit is None or not visit.waiting:
        raise Refused(
            "Nothing to approve",
            "The run is not waiting for this answer. `waypost runs` shows which runs wait.",
        )
    name, key = visit.instance.step.name, decision.key(visit.instance)
    value, code = (
        _value(decision.run, visit, given),
        given.shown or decision.run.code_now(visit.instance),
    )
    if value.lower() == "reject" if options else not given.approved:
        decision.record(ApprovalRejected(name, given.via, given.reason, key, value, code))
        if visit.capped:
            decision.finish = RunFinished("failure", given.reason, by_rule=bool(key))
    else:
        decision.record(ApprovalGranted(name, given.via, key, given.reason, value, code))
    if key and not visit.turn and not decision.finish:
        resume(decision, decision.run.active[key])
    return done(decision)


def is_question(visit: Visit) -> bool:
    return isinstance(visit.instance.step.action, Ask) and not visit.capped


def options_of(visit: Visit) -> tuple[str, ...]:
    action = visit.instance.step.action
    return action.options if isinstance(action, Ask) and not visit.capped else ()


def _value(run: Workflow, visit: Visit, given: Answer) -> str:
    key, options = visit.instance.key, options_of(visit)
    if given.value is not None and not is_question(visit):
        raise InvalidInput("Not a question", f"'{key}' takes `approve` or `reject`, not an answer.")
    if not options:
        try:
            return str(accepted(run, visit.instance.step, given.value, "failed") or "")
        except Misfit as misfit:
            raise InvalidInput("Invalid answer", f"The answer was refused: {misfit}.") from None
    wanted = ("approve" if given.approved else "reject") if given.value is None else given.value
    alike = [option for option in options if option.casefold() == wanted.strip().casefold()]
    if wanted not in options and len(alike) != 1:
        raise InvalidInput(
            "Unknown option",
            f"'{key}' has no option '{wanted}'. `waypost answer` takes: {', '.join(options)}.",
            options=list(options),
        )
    return wanted if wanted in options else alike[0]
