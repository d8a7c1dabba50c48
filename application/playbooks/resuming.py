"""How an agent that has lost its place, or was refused, gets back into a run."""

from waypost.application.playbooks import directions
from waypost.application.playbooks.step_reply import StepReply
from waypost.application.playbooks.tickets import Purpose, Ticket
from waypost.application.runs.replies import NextCall, Resumption
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows.leases import held
from waypost.domain.core.errors import Departure, NotFound, Refused
from waypost.domain.workflow.moves.by_position import next_number
from waypost.domain.workflow.state import Workflow


def resumption(update: RunUpdate[Workflow], reply: StepReply, by_ticket: bool) -> Resumption:
    arguments: dict[str, object] = {"run_id": update.run_id, "current_step": reply.next_step}
    if by_ticket:
        arguments = {"ticket": reply.ticket}
    if reply.step is None:
        return Resumption(NextCall("get_next_step", arguments, "now"))
    details: dict[str, object] = {
        "message": reply.message,
        "progress": reply.progress,
        "feedback": reply.step.feedback,
        "missing_context": reply.step.missing_context,
        "context": sorted(update.run.context),
    }
    if by_ticket:
        details |= {"instance": reply.step.instance, "inputs": update.run.inputs}
    if reply.step.returns is not None:
        details["returns"] = reply.step.returns
    own = update.run.held
    when = "when the step is done" if own and not own.submitted else "now"
    when = "once a person has answered" if reply.waiting_for == "approval" else when
    return Resumption(NextCall("get_next_step", arguments, when), reply.step.prompt, details)


def prompt_of(run: Workflow, instance: str | None) -> str:
    """Return an instance's prompt. The default is the lead agent's step, or the only held one."""
    visits = {visit.instance.key: visit for visit in run.visits() if not visit.ready}
    if instance is None and (meant := [run.held] if run.held else held(run) or run.visits()):
        instance = meant[0].instance.key if len(meant) == 1 else None
    if instance not in visits:
        names = ", ".join(list(visits)[:20]) or "none"
        raise NotFound("Unknown step", f"Give `step`, one of those under way: {names}.")
    return visits[instance].prompt


def with_way_on(refusal: Departure, run: Workflow) -> Departure:
    """Add the position for the next call to a refusal, which names steps but not their numbers."""
    next_step = next_number(run, run.held)
    when = f"When '{run.step}' is done, call" if run.step else "Call"
    message = (
        f"{refusal.message} Nothing moved. {when} get_next_step with current_step {next_step}."
    )
    told = Departure(refusal.error, message, refusal.attempted, refusal.allowed)
    told.details |= refusal.details | {"next_step": next_step}
    return told


def with_way_back(refusal: Refused, ticket: Ticket, update: RunUpdate[Workflow]) -> Refused:
    """Add a valid ticket to the refusal of a void one."""
    if ticket.subject not in update.run.voided or refusal.error != "Ticket void":
        return refusal
    fresh = Ticket(ticket.run_id, Purpose.ASK_AGAIN, update.run.lead)
    if ticket.purpose is not Purpose.CLOSE:
        fresh = Ticket(ticket.run_id, Purpose.CLAIM_IN_RUN, f"void{ticket.subject}")
    way = f"Nothing was recorded. To go on, call get_next_step with {directions.by_ticket(fresh)}."
    return Refused(refusal.error, f"{refusal.message} {way}", ticket=str(fresh))
