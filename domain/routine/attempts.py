"""Deciding whether the current step worked, and whether its command may be sent again."""

from waypost.domain.core.events import ActionClosed, Event, RunPaused, StepSkipped
from waypost.domain.routine import route
from waypost.domain.routine.commands import RecordLook, SettleDoubt
from waypost.domain.routine.events import CheckDue, DoubtSettled, StepRetried
from waypost.domain.routine.protocol import LOOP_ENDED, Reply
from waypost.domain.routine.route import then
from waypost.domain.routine.state import Routine


def after_reply(run: Routine, reply: Reply) -> list[Event]:
    step, attempt = run.current_step, run.attempt
    if reply.status == "undelivered":
        # One missed reply is an ordinary failure. But if the program is absent, `continue` would
        # fail every step and then report success.
        absent = run.missed > 1 or run.missed == run.sent
        if absent and not step.aborts:
            return [RunPaused(f"{reply.command} undelivered. Is the program running?")]
        return _end_try(run, attempt.fault)
    if attempt.second:
        return []
    if step.condition or run.awaits_program:
        return [CheckDue(step.name, "await")]
    return _end_round(run, attempt.fault)


def after_await(run: Routine, look: RecordLook) -> list[Event]:
    step = run.current_step
    if run.awaits_program:
        return _end_round(run, _loop_fault(run, look))
    if look.held or not step.condition:
        return _end_round(run, "")
    missed = f"{step.condition} did not hold within {step.timeout_ms} ms"
    return _end_round(run, "; ".join(filter(None, [missed, look.blind, run.attempt.fault])))


def after_until(run: Routine, held: str) -> list[Event]:
    until = run.current_step.until
    assert until
    if held:
        return _end_try(run, "")
    if run.attempt.rounds < until.most:
        return route.begin_round(run.current_step)
    missed = f"{until.condition} did not hold after {until.most} rounds"
    return _end_try(run, "; ".join(filter(None, [missed, run.attempt.fault])))


def proof_of(run: Routine) -> str:
    """The condition that shows the current command to have worked, if the step has one."""
    step = run.current_step
    return step.condition or (step.until.condition if step.until else "")


def may_resend(run: Routine) -> bool:
    """Whether the routine allows another send if the command in flight fails."""
    return _has_rounds_left(run) or run.attempt.retries < run.current_step.retries


def settle(run: Routine, command: SettleDoubt) -> list[Event]:
    """Resolve a command that is in doubt. A false condition does not prove that it never
    arrived."""
    name = run.current_step.name
    if command.held:
        return then(run, [DoubtSettled(name, "held")], lambda now: _end_round(now, ""))
    if command.choice == "resend":
        return [DoubtSettled(name, "resend")]
    if command.choice == "skip":
        if _has_rounds_left(run):
            return then(run, [DoubtSettled(name, "skip")], lambda now: _end_round(now, "In doubt"))
        skipped = StepSkipped(name, "Left in doubt", "caller")
        return then(run, [DoubtSettled(name, "skip"), skipped], route.leave)
    if command.held is False and may_resend(run):
        fault = f"{proof_of(run)} did not hold after an interruption"
        return then(run, [DoubtSettled(name, "not_held")], lambda now: _end_round(now, fault))
    return [RunPaused(f"in doubt: '{run.line}' may or may not have reached the program")]


def _loop_fault(run: Routine, look: RecordLook) -> str:
    """Return why the program's loop failed, or an empty string.

    The first reply may come from one of the loop's own actions, so it counts only if no loop ran.
    """
    if look.held:
        return "" if look.held == LOOP_ENDED else run.attempt.fault
    return f"The program's loop was still running after {run.current_step.timeout_ms} ms"


def _has_rounds_left(run: Routine) -> bool:
    step = run.current_step
    return run.attempt.rounds + 1 < (step.until.most if step.until else step.repeat)


def _end_round(run: Routine, fault: str) -> list[Event]:
    step = run.current_step
    if step.until:
        return [CheckDue(step.name, "until")]
    if run.attempt.rounds < step.repeat and (fault or not step.condition):
        return route.begin_round(step)
    return _end_try(run, fault)


def _end_try(run: Routine, fault: str) -> list[Event]:
    step, attempt = run.current_step, run.attempt
    if fault and attempt.retries < step.retries:
        return [StepRetried(step.name, fault), *route.begin_try(step)]
    # A wait that timed out shows only what the timeout was, not what it should be.
    timed = not fault and attempt.waited_ms and (step.line or step.condition)
    closed = ActionClosed(
        step.name,
        "failed" if fault else "passed",
        "verified" if proof_of(run) else "observed",
        fault,
        retries=attempt.retries,
        waited_ms=attempt.waited_ms if timed else None,
    )
    return then(
        run, [closed], lambda now: route.leave_failed(now, fault) if fault else route.leave(now)
    )
