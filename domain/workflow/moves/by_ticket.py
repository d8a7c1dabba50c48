"""Driving a workflow by tickets, which name the visit that they are for, and by claims."""

from waypost.domain.core.errors import Refused
from waypost.domain.core.events import Event, LeaseRenewed
from waypost.domain.workflow.commands import AskAgain, Claim, Submit
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.isolation import takeable
from waypost.domain.workflow.moves.taking import catch_up, go_on, hand_out, submit
from waypost.domain.workflow.progress import Visit, Work
from waypost.domain.workflow.state import Workflow


def ticketed(run: Workflow, number: int) -> Visit | None:
    """The visit that a ticket can still close. None if the ticket has been used."""
    if why := run.voided.get(number):
        raise Refused("Ticket void", f"This ticket's step is no longer yours, because {why}.")
    visit = run.numbered(number)
    return visit if visit and visit.turn and not visit.submitted else None


def close_ticket(decision: Decision, visit: Visit, command: Submit) -> list[Event]:
    submit(decision, visit, Work(command.result, command.note, command.output, command.cost))
    return leave(decision) if visit.holder else go_on(decision)


def ask_again(decision: Decision, command: AskAgain) -> list[Event]:
    run = decision.run
    if command.claimed:
        visit = run.numbered(command.visit)
        return leave(decision) if visit and visit.decided else []
    return go_on(decision) if command.visit == run.lead else []


def claim(decision: Decision, command: Claim) -> list[Event]:
    if decision.run.finished or command.holder.token in decision.run.claims:
        return []
    catch_up(decision)
    visits = [] if decision.finish else decision.run.visits()
    lapsed = [v for v in visits if v.turn and v.number in command.lapsed and not v.submitted]
    if command.instance:
        ready = [v for v in visits if v.ready and v.instance.key == command.instance]
    else:
        ready = takeable(decision.run) if visits else []
    return hand_out(decision, lapsed or ready, command.holder)


def renew(decision: Decision, numbers: tuple[int, ...]) -> list[Event]:
    held = [visit.instance for number in numbers if (visit := decision.run.numbered(number))]
    return [LeaseRenewed(instance.step.name, decision.key(instance)) for instance in held]


def leave(decision: Decision) -> list[Event]:
    """End a worker's move without handing it another step."""
    catch_up(decision)
    return hand_out(decision, [])
