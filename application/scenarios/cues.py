"""Turning a scenario's entry into the command that an agent, shell, person or clock would give."""

from msgspec import UNSET

from waypost.application.scenarios.blanks import blank
from waypost.application.scenarios.scenario import Entry
from waypost.domain.core.events import Holder
from waypost.domain.expressions.evaluate import as_text
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow import commands
from waypost.domain.workflow.flow.jobs import needs_command
from waypost.domain.workflow.moves.answering import is_question, options_of
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Step

ACTOR = "scenario"
_REASON = "The scenario says so."


def take_next(run: Workflow) -> commands.Claim:
    """Claim the next step. Unlike the lead agent's call, closing a claimed step takes no other."""
    return commands.Claim(Holder(ACTOR, str(run.counter)))


def time_up(run: Workflow, key: str) -> commands.Expire:
    return commands.Expire(run.timers[key][0])


def cue(run: Workflow, visit: Visit, entry: Entry) -> commands.WorkflowCommand | None:
    """Return the command for a visit. None leaves a step at its `max`, waiting for a person."""
    number, step = visit.number, visit.instance.step
    if visit.decided:
        return commands.AskAgain(number, claimed=True)
    if visit.capped:
        agrees = entry.at_max == "approve"
        return commands.Answer(number, agrees, "api", _REASON) if entry.at_max else None
    if entry.timed_out and visit.instance.key in run.timers:
        return time_up(run, visit.instance.key)
    if visit.waiting:
        return _answer(visit, entry)
    if visit.checking:
        result = entry.check or "passed"
        return commands.RecordCheck(number, result, entry.note if result == "failed" else "")
    if needs_command(visit):
        return _command(visit, entry)
    if step.waits:
        return time_up(run, visit.instance.key)
    if entry.result == "skipped":
        return commands.Skip(entry.note or _REASON, number)
    return commands.Submit(number, (), entry.result or "passed", entry.note, _output(step, entry))


def _answer(visit: Visit, entry: Entry) -> commands.Answer:
    given, options = entry.answer, options_of(visit)
    if options:
        value = options[0] if given is None else given
        return commands.Answer(visit.number, True, "api", entry.note, value)
    if given == "reject" or (is_question(visit) and entry.result == "failed"):
        return commands.Answer(visit.number, False, "api", entry.note or _REASON)
    comment = entry.note if is_question(visit) else ""
    return commands.Answer(
        visit.number, True, "api", comment, None if given == "approve" else given
    )


def _command(visit: Visit, entry: Entry) -> commands.WorkflowCommand:
    if not visit.runner:
        return commands.StartCommand(visit.number, ACTOR)
    code = int(entry.result == "failed") if entry.exit_code is None else entry.exit_code
    problem = (entry.note or f"The command exited with {code}.") if code else ""
    stdout = as_text(_output(visit.instance.step, entry)).strip()
    return commands.RecordCommand(visit.number, ACTOR, code, stdout, problem)


def _output(step: Step, entry: Entry) -> Json:
    if entry.output is not UNSET:
        return entry.output
    return None if entry.result == "failed" or entry.exit_code else blank(step.returns)
