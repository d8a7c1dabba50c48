"""What a playbook's run tells its lead agent, or a worker, after a call."""

from itertools import islice
from typing import Any

from waypost.application.playbooks import directions
from waypost.application.playbooks.plan import percent, unlocking
from waypost.application.playbooks.step_reply import (
    Closed,
    Progress,
    Skipped,
    Status,
    StepReply,
    StepView,
    Summary,
)
from waypost.application.playbooks.tickets import Purpose, Ticket
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows import waiting
from waypost.application.workflows.jobs import Jobs
from waypost.domain.core.events import ActionClosed, BehaviorCompleted, StepSkipped
from waypost.domain.workflow.flow.jobs import files_of
from waypost.domain.workflow.flow.skipping import forecast
from waypost.domain.workflow.isolation import takeable
from waypost.domain.workflow.moves.by_position import next_number
from waypost.domain.workflow.progress import Visit, has
from waypost.domain.workflow.state import Workflow

LOOKAHEAD = 25
MAX_READY = 20


class Replies:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def to_lead(
        self, update: RunUpdate[Workflow], by_ticket: bool, priors: str | None = None
    ) -> StepReply:
        """Build the lead agent's reply. It has a ticket and a position, and explains the one in
        use."""
        run, own = update.run, update.run.held
        if run.finished:
            return finished(update)
        at_work = own is not None and not own.submitted
        ticket = Ticket(update.run_id, Purpose.CLOSE if at_work else Purpose.ASK_AGAIN, run.lead)
        number = next_number(run, own)
        call = directions.by_ticket(ticket) if by_ticket else f"current_step {number}"
        if own and at_work:
            message = directions.do_step(run, own, call, by_ticket)
            return _reply(update, "step", own, ticket, number, message, priors=priors)
        visit = own or waiting.awaited(run)
        held_up, message = self._hold_up(update, visit, call)
        status: Status = "waiting" if held_up or by_ticket else "step"
        return _reply(
            update, status, visit, ticket, number, message, waiting_for=held_up, priors=priors
        )

    def to_worker(self, update: RunUpdate[Workflow], visit: Visit) -> StepReply:
        """Build the reply about a step that a worker has claimed and that has not closed."""
        purpose = Purpose.ASK_AGAIN_CLAIMED if visit.submitted else Purpose.CLOSE_CLAIMED
        ticket, number = (
            Ticket(update.run_id, purpose, visit.number),
            next_number(update.run, visit),
        )
        call = directions.by_ticket(ticket)
        if not visit.submitted:
            message = directions.do_step(update.run, visit, call, by_ticket=True)
            return _reply(update, "step", visit, ticket, number, message)
        held_up, message = self._hold_up(update, visit, call)
        return _reply(update, "waiting", visit, ticket, number, message, waiting_for=held_up)

    def nothing_to_claim(self, update: RunUpdate[Workflow], ticket: Ticket) -> StepReply:
        visit, number = waiting.awaited(update.run), next_number(update.run, None)
        held_up, message = self._hold_up(update, visit, directions.by_ticket(ticket))
        return _reply(update, "waiting", None, ticket, number, message, waiting_for=held_up)

    def _hold_up(
        self, update: RunUpdate[Workflow], visit: Visit | None, call: str
    ) -> tuple[waiting.WaitingFor | None, str]:
        run = update.run
        again = f"get_next_step with {call}"
        job = run.kept_check if visit and visit.deferred else visit
        if job and self._jobs.lacks_permission(job):
            return "permission", waiting.needs_permission(job, again)
        if visit and (why := waiting.explain(update.run_id, run, visit, again)):
            return waiting.waiting_for(visit), why
        if run.active and not takeable(run):
            return "workers", f"Other workers hold the open steps. Call {again} and wait_s."
        return None, f"Call {again}."


def closed(update: RunUpdate[Workflow], ticket: Ticket) -> StepReply:
    """Build the reply for a worker whose step has closed. Its ticket claims another step."""
    if update.run.finished:
        return finished(update, "closed", str(ticket))
    message = directions.after_closing(update, directions.by_ticket(ticket))
    return _reply(update, "closed", None, ticket, next_number(update.run, None), message)


def finished(
    update: RunUpdate[Workflow], status: Status = "finished", ticket: str = ""
) -> StepReply:
    run, progress = update.run, _progress(update.run)
    closing, skipped, notices = _news(update)
    if run.reached_end:
        notices += run.definition.on_completion
    passed, failed = run.named(run.closed & ~run.failed), run.named(run.failed)
    rate = percent(progress.done, progress.total)
    message = waiting.unverified(run, update.events) + directions.farewell(update, progress)
    return StepReply(
        update.run_id, status, None, skipped, progress.total, progress, message, closing,
        notices=notices, summary=Summary(passed, run.named(run.skipped), rate, run.outcome, failed),
        ticket=ticket, outcome=run.outcome,
    )  # fmt: skip


def _reply(
    update: RunUpdate[Workflow],
    status: Status,
    visit: Visit | None,
    ticket: Ticket,
    number: int,
    message: str,
    **more: Any,
) -> StepReply:
    run, process = update.run, update.run.definition
    closing, skipped, notices = _news(update)
    step = _view(run, visit) if visit else None
    if step and step.phase in process.stage_named:
        notices += process.stage_named[step.phase].rules
    strict = step and (run.strict or process.strict)
    return StepReply(
        update.run_id, status, step, skipped, number, _progress(run),
        waiting.unverified(run, update.events) + message, closing, notices=notices,
        unlocking_context=unlocking(islice(forecast(run), LOOKAHEAD)) or None if strict else None,
        ticket=str(ticket), ready=[each.instance.key for each in takeable(run)[:MAX_READY]], **more,
    )  # fmt: skip


def _news(update: RunUpdate[Workflow]) -> tuple[Closed | None, list[Skipped], tuple[str, ...]]:
    """Return the agent's step that a call closed, the steps skipped, and ended stages' notices."""
    process, closing, skipped = update.run.definition, None, []
    notices: tuple[str, ...] = ()
    for event in update.events:
        if type(event) is ActionClosed:
            if not (closing or process.nodes[event.step].step.action):
                closing = Closed(event.step, event.result, event.evidence)
        elif type(event) is StepSkipped:
            skipped.append(Skipped(event.step, event.reason))
        elif type(event) is BehaviorCompleted:
            notices += process.stage_named[event.stage].on_completion
    return closing, skipped, notices


def _progress(run: Workflow) -> Progress:
    return Progress(run.closed.bit_count(), run.skipped.bit_count(), len(run.definition.leaves))


def _view(run: Workflow, visit: Visit) -> StepView:
    instance, nodes = visit.instance, run.definition.nodes
    step = instance.step
    unmet = [n for n in step.depends_on if n in nodes and has(run.missed, nodes[n].leaves.start)]
    checks = (*files_of(run, instance), step.verify.command) if step.verify else ()
    return StepView(
        step.name,
        step.stage,
        instance.node.leaves.start,
        step.required,
        run.lacks(step),
        visit.prompt or step.prompt,
        step.could_use,
        tuple(unmet),
        visit.feedback,
        tuple(filter(None, checks)),
        run.is_gate(instance.node),
        instance.key,
        step.returns,
    )
