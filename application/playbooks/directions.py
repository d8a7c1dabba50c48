"""The sentences with which a playbook's replies tell an agent what to do next."""

from waypost.application.playbooks.step_reply import Progress
from waypost.application.playbooks.tickets import Ticket
from waypost.application.runs.update import RunUpdate
from waypost.application.wording import in_quotes, one_line
from waypost.application.workflows import waiting
from waypost.domain.core.events import ActionClosed
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

MAX_REASON = 500


def by_ticket(ticket: Ticket) -> str:
    return f'ticket "{ticket}"'


def do_step(run: Workflow, visit: Visit, call: str, by_ticket: bool) -> str:
    """Tell the agent to do a step. With a ticket, an ordinary reply is just this and the prompt."""
    step = visit.instance.step
    message = waiting.stop_and_ask(run, visit)
    if visit.feedback:
        message += "Read the feedback first. " if by_ticket else "Read step.feedback first. "
    if folder := run.worktree_of(visit.instance) or (run.folder if run.branch else ""):
        message += f"Work in the folder {in_quotes(folder)}. "
    if missing := run.lacks(step):
        message += f"Gather what is missing ({', '.join(missing)}). "
    output = "" if step.returns is None else ", an output that fits `returns`"
    message += f"Do this step, then call get_next_step with {call}{output} and a "
    message += "note" if by_ticket else "short note on what you did"
    if step.on_failure:
        message += " (or result 'failed')" if by_ticket else " (result 'failed' if it did not work)"
    may_skip = run.definition.allow_skipping or run.mode is not Mode.ENFORCE
    if step.required or run.is_gate(visit.instance.node) or not may_skip:
        return f"{message}."
    return f"{message}. It is optional{'' if by_ticket else ': skip_step is fine'}."


def after_closing(update: RunUpdate[Workflow], call: str) -> str:
    closed = next((event for event in update.events if type(event) is ActionClosed), None)
    how = " as failed" if closed and closed.result == "failed" else ""
    return f"Your step is closed{how}. You may stop, or take another: get_next_step with {call}."


def farewell(update: RunUpdate[Workflow], progress: Progress) -> str:
    run = update.run
    message = waiting.last_word(run)
    message += f"Finished, with {progress.done} of {progress.total} steps done"
    if run.failed:
        message += f" ({run.failed.bit_count()} of them failed)"
    message += f" and {progress.skipped} skipped. "
    if run.outcome_check:
        return f"{message}Waypost is judging the outcome. Nothing more to call."
    if not run.outcome:
        return (
            f"{message}Call finish_run with outcome 'success' or 'failure', whichever is true of "
            "the work."
        )
    message += f"The outcome is {run.outcome}."
    if run.scopes[""].stops and run.reason:
        message += f" The reason is {in_quotes(one_line(run.reason, MAX_REASON))}."
    if run.failed_by_rule:
        message += f" The person can reopen it with `waypost retry {update.run_id}`."
    return message
