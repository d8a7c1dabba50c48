"""A routine's `decide`: it turns a command into events."""

from waypost.domain.core import run as core
from waypost.domain.core.errors import Departure, NotFound, Refused
from waypost.domain.core.events import (
    ActionClosed,
    Event,
    OutcomeSet,
    RunFinished,
    RunPaused,
    RunResumed,
    StepSkipped,
)
from waypost.domain.core.vocabulary import Mode
from waypost.domain.routine import attempts, commands, events, route
from waypost.domain.routine.protocol import word_of
from waypost.domain.routine.route import then
from waypost.domain.routine.script import position_of
from waypost.domain.routine.state import Routine


def decide(run: Routine, command: commands.RoutineCommand) -> list[Event]:
    if isinstance(command, commands.Driven):
        _require_turn(run, command)
    match command:
        case commands.Begin():
            return begin(run, command)
        case commands.TakeOver():
            core.require_open(run)
            return [events.RunTakenOver(), *([RunResumed()] if run.paused else [])]
        case commands.Send(held_before):
            _require(run, run.due == "send")
            return [events.CommandSent(run.sent + 1, run.line, held_before=held_before)]
        case commands.RecordReply(reply, waited_ms, called_off):
            _require(run, run.due == "reply")
            answered = events.CommandAnswered(run.sent, reply, waited_ms)
            if called_off:
                return [answered]
            return then(run, [answered], lambda now: attempts.after_reply(now, reply))
        case commands.RecordLook():
            return record_look(run, command)
        case commands.SettleDoubt():
            _require(run, run.due == "reply")
            return attempts.settle(run, command)
        case commands.Pause(reason):
            return [RunPaused(reason)]
        case commands.SendByHand(line, condition):
            core.require_open(run)
            return [events.CommandSent(run.sent + 1, line, condition)]
        case commands.RecordByHand():
            return record_by_hand(run, command)
        case commands.Save(name):
            return [(OutcomeSet if run.finished else RunFinished)("success", f"Saved as {name}")]
        case core.Finish():
            return core.finish(run, command)


def begin(run: Routine, command: commands.Begin) -> list[Event]:
    script = run.definition
    core.require_open(run)
    _require(run, run.due == "begin")
    if lacking := [f"step {step.name} needs {step.lacks}" for step in script.steps if step.lacks]:
        raise Refused(
            "Unknown tool",
            f"'{script.name}' uses a tool that waypost lacks, so nothing was sent: "
            f"{'; '.join(lacking[:10])}. Write the program's own command as an `action` instead.",
            success=False,
        )
    start = position_of(command.start_step, script.positions) if command.start_step else 0
    if start is None:
        raise NotFound(
            "No such step",
            f"'{script.name}' has no step '{command.start_step[:100]}'. Give a position from 1 to "
            f"{len(script.steps)}, or an id: {', '.join(list(script.positions)[:50])}.",
        )
    if start and run.mode is Mode.ENFORCE:
        first = script.steps[0].name
        raise Departure(
            "Out of order",
            f"Under enforce a routine starts at its first step, '{first}'. Leave out start_step.",
            attempted=script.steps[start].name,
            allowed=[first],
        )
    skipped = [StepSkipped(s.name, "Before start_step", "caller") for s in script.steps[:start]]
    return [events.RoutineBegun(command.max_loops), *skipped, *route.enter_part(run, start)]


def conditions_due(run: Routine) -> tuple[str, ...]:
    """The conditions of the check that is due. It succeeds if any one of them holds."""
    step, part = run.current_step, run.part
    match run.due:
        case "gate":
            return (f"tutorial_progress:>={part.gate}",)
        case "skip":
            return (step.skip_if,)
        case "await" if step.condition:
            return (step.condition,)
        case "until" if step.until:
            return (step.until.condition,)
        case "inner" if part.inner:
            return part.inner.conditions
        case "outer" if part.outer:
            return part.outer.conditions
    return ()


def record_look(run: Routine, look: commands.RecordLook) -> list[Event]:
    check = run.due
    if check == "begin" or check == "send" or check == "reply":
        raise _out_of_step(run)
    if look.blind and check == "await" and run.awaits_program:
        return [RunPaused(f"the end of the program's loop cannot be seen: {look.blind}")]
    matters = check not in ("gate", "await") and not (check == "outer" and route.limit_reached(run))
    if look.blind and matters:
        return [RunPaused(f"{' or '.join(conditions_due(run))} cannot be tested: {look.blind}")]
    made = events.CheckMade(check, look.held, look.waited_ms)
    return then(run, [made], lambda now: _after_look(now, check, look))


def record_by_hand(run: Routine, command: commands.RecordByHand) -> list[Event]:
    reply, met = command.reply, command.condition_met
    answered = events.CommandAnswered(command.number, reply, command.waited_ms, met)
    if run.finished:
        return [answered]
    passed = worked(answered)
    closed = ActionClosed(
        word_of(reply.command),
        "passed" if passed else "failed",
        "observed" if met is None else "verified",
        duration_ms=command.waited_ms,
        waited_ms=command.waited_ms if passed else None,
    )
    return [answered, closed]


def worked(answered: events.CommandAnswered) -> bool:
    """Whether a command worked. An awaited condition takes precedence over the reply."""
    met = answered.condition_met
    return answered.reply.status == "success" if met is None else met


def _after_look(run: Routine, check: events.Check, look: commands.RecordLook) -> list[Event]:
    match check:
        case "gate":
            return route.after_gate(run, look.held)
        case "skip" if look.held:
            skipped = StepSkipped(run.current_step.name, f"{look.held} holds", "rule")
            return [skipped, *route.leave(run)]
        case "skip":
            return route.open_step(run.current_step)
        case "until":
            return attempts.after_until(run, look.held)
        case "await":
            return attempts.after_await(run, look)
        case "inner":
            return route.after_inner(run, look.held)
        case "outer":
            return route.after_outer(run, look.held)


def _require_turn(run: Routine, command: commands.Driven) -> None:
    core.require_open(run)
    if command.turn != run.turn:
        raise Refused("Taken over", "Another process has taken this run over and drives it now.")


def _require(run: Routine, in_step: bool) -> None:
    if not in_step:
        raise _out_of_step(run)


def _out_of_step(run: Routine) -> Refused:
    return Refused("Out of step", f"What is due at step {run.current_step.name} is '{run.due}'.")
