"""Deciding for a run of version 1, from today's state and with today's commands."""

from waypost.domain.core.events import Event
from waypost.domain.workflow import commands
from waypost.domain.workflow.moves.by_ticket import ticketed
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.v1 import decide as frozen
from waypost.domain.workflow.v1 import state as old


def decide(run: Workflow, command: commands.WorkflowCommand) -> list[Event]:
    """Decide a command. A ticket is translated to the position at which it was issued."""
    match command:
        case commands.Submit(number, context, result, note):
            if not ticketed(run, number):
                return []
            command = commands.Advance(run.position + 1, context, result, note)
        case commands.AskAgain(number, _, context):
            if number != run.lead:
                return []
            command = commands.Advance(run.position + run.visit.submitted, context)
        case commands.Skip(_, number) if number is not None and not ticketed(run, number):
            return []
    return frozen.decide(_as_then(run), command)


def _as_then(run: Workflow) -> old.Workflow:
    now = run.visit
    assert now.approval != "stale"
    visit = old.Visit(
        now.number, now.feedback, now.fetched, now.observed, now.work.note,
        now.check, now.check_output, now.approval, now.capped, now.comment,
    )  # fmt: skip
    return old.Workflow(
        definition=run.definition,
        mode=run.mode,
        step=run.step,
        finished=run.finished,
        outcome=run.outcome,
        position=run.position,
        visit=visit,
        closed=run.closed,
        skipped=run.skipped,
        missed=run.missed,
        failed=run.failed,
        failures=dict(run.failures.items()),
        last_failed=run.last_failed,
        context=run.context,
        servers=run.servers,
        strict=run.strict,
        confirmed=run.confirmed,
    )
