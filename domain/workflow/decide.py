"""A workflow's `decide`: it turns a command into events."""

from msgspec.structs import replace

from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Event
from waypost.domain.core.run import Finish
from waypost.domain.expressions.schemas import Misfit, bind
from waypost.domain.workflow import commands
from waypost.domain.workflow.events import BranchChosen, ContextDeclared, InputsGiven, PlanSet
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.flow.judging import judge_at_gate
from waypost.domain.workflow.moves import (
    by_name,
    by_position,
    by_ticket,
    driving,
    passing_over,
    results,
)
from waypost.domain.workflow.moves.answering import answer
from waypost.domain.workflow.moves.retrying import retry
from waypost.domain.workflow.moves.taking import go_on
from waypost.domain.workflow.state import Workflow


def decide(run: Workflow, command: commands.WorkflowCommand) -> list[Event]:
    if command.code or command.isolated_code:
        run = replace(run, given_code=command.code, given_isolated_code=command.isolated_code)
    decision = Decision(run)
    match command:
        case commands.Advance(context=context):
            return [] if run.finished else by_position.advance(_declare(decision, context), command)
        case commands.Submit(number, context):
            visit = by_ticket.ticketed(run, number)
            return (
                by_ticket.close_ticket(_declare(decision, context), visit, command) if visit else []
            )
        case commands.AskAgain(context=context):
            return [] if run.finished else by_ticket.ask_again(_declare(decision, context), command)
        case commands.Select():
            return _select(decision, command)
        case commands.Claim():
            return by_ticket.claim(decision, command)
        case commands.Renew(numbers):
            return by_ticket.renew(decision, numbers)
        case commands.Skip():
            return passing_over.skip(run, command)
        case commands.Fetch():
            return by_name.fetch(run, command)
        case commands.Close():
            return by_name.close(run, command)
        case commands.Adopt():
            return by_name.adopt(run, command)
        case commands.RecordCheck():
            return results.record_check(decision, command)
        case commands.StartCommand():
            return results.start_command(decision, command)
        case commands.RecordCommand():
            return results.record_command(decision, command)
        case commands.Expire(number):
            return results.expire(decision, number)
        case commands.Answer():
            return answer(decision, command)
        case commands.Retry(step):
            return retry(decision, step)
        case commands.TakeOver():
            return driving.take_over(decision, command)
        case commands.Proceed():
            return [] if run.finished else by_ticket.leave(decision)
        case commands.Observe():
            return driving.observe(decision, command)
        case commands.Release():
            return driving.release(decision, command)
        case commands.WriteOff():
            return driving.write_off(command)
        case commands.Isolate():
            return driving.isolate(run, command)
        case commands.RecordMerge():
            return results.record_merge(decision, command)
        case commands.Move():
            return driving.move(run, command)
        case commands.LeaveOff():
            return driving.leave_off(run, command)
        case commands.JudgeAtGate():
            return judge_at_gate(run)
        case Finish():
            return passing_over.finish(run, command)


def _select(decision: Decision, command: commands.Select) -> list[Event]:
    process = decision.run.definition
    try:
        inputs = bind(process.inputs, command.inputs)
    except Misfit as misfit:
        message = f"'{process.name}' was not started: {misfit}."
        raise InvalidInput("Invalid inputs", message, inputs=process.inputs) from None
    if command.strict or command.servers is not None:
        decision.record(PlanSet(command.strict, command.servers))
    if not process.is_plain:
        decision.record(InputsGiven(command.setting, inputs))
    if command.branch:
        decision.record(BranchChosen(command.branch, command.commit))
    _declare(decision, command.context)
    return go_on(decision) if command.begin else decision.events


def _declare(decision: Decision, context: tuple[str, ...]) -> Decision:
    if context and not (known := decision.run.context).issuperset(context):
        decision.record(ContextDeclared(tuple(n for n in dict.fromkeys(context) if n not in known)))
    return decision
