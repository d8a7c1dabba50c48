"""The state of a routine's run. Its size does not grow with the number of passes."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from waypost.domain.core import events as core_events
from waypost.domain.core import run as core
from waypost.domain.routine import events
from waypost.domain.routine.protocol import CLICK_WIDGET, SCAN_OBJECTS, Reply, starts_loop
from waypost.domain.routine.screen import widget_showing
from waypost.domain.routine.script import Part, Script, Step

MAX_ERRORS = 20

Due = Literal["begin", "send", "reply"] | events.Check
"""What must happen next. A run that is found waiting for a `reply` has a command in doubt."""


class Attempt(Struct, frozen=True):
    """One attempt at the current step. With `repeat` or `repeat_until`, it has several rounds."""

    retries: int = 0
    rounds: int = 0
    second: str = ""
    """The round's second command, once the first has succeeded."""

    held_before: bool = False
    fault: str = ""
    waited_ms: float = 0


class Tally(Struct, frozen=True):
    """The counts of the current part."""

    passes: int = 0
    failures: int = 0
    forgivable: int = 0
    """How many of `failures` came in the inner loop since it was entered."""

    in_a_row: int = 0


class Routine(core.Run, frozen=True, kw_only=True):
    definition: Script
    due: Due = "begin"
    position: int = 0
    attempt: Attempt = Attempt()
    tally: Tally = Tally()
    max_loops: int = 1
    turn: int = 0
    sent: int = 0
    missed: int = 0
    """How many of the last commands in a row were undelivered."""

    completed: int = 0
    loops: int = 0
    errors: tuple[str, ...] = ()
    paused: str = ""
    stop_reason: str = ""
    aborted_at: str | None = None

    @property
    def current_step(self) -> Step:
        return self.definition.steps[self.position]

    @property
    def part(self) -> Part:
        return self.definition.part_at(self.position)

    @property
    def line(self) -> str:
        """The command that goes out next, or that is in flight."""
        return self.attempt.second or self.current_step.line

    @property
    def awaits_program(self) -> bool:
        """Whether the step lasts as long as the loop that its command starts in the program."""
        return starts_loop(self.current_step.line) and not self.current_step.condition

    def fault_in(self, reply: Reply) -> str:
        """A reply's fault. A refused object scan is not one, so `query_nearby` still passes."""
        refused_scan = self.attempt.second == SCAN_OBJECTS and reply.status == "failed"
        return "" if refused_scan else reply.fault

    @property
    def in_inner_loop(self) -> bool:
        part = self.part
        return bool(
            part.inner and part.inner.first <= self.position - part.start <= part.inner.last
        )


def evolve(run: Routine, event: core_events.Event) -> Routine:
    attempt, tally = run.attempt, run.tally
    match event:
        case events.CommandSent(number):
            attempt = replace(attempt, held_before=event.held_before)
            return replace(run, due="reply", sent=number, attempt=attempt)
        case events.CommandAnswered(_, reply, waited_ms) if run.definition.steps:
            missed = run.missed + 1 if reply.status == "undelivered" else 0
            return replace(run, due="send", missed=missed, attempt=_answered(run, reply, waited_ms))
        case events.CheckDue(step, check):
            return replace(_moved(run, step), due=check)
        case events.CheckMade("await", _, waited_ms):
            if run.current_step.line:
                attempt = replace(attempt, waited_ms=attempt.waited_ms + waited_ms)
            else:
                attempt = replace(attempt, waited_ms=waited_ms, rounds=attempt.rounds + 1)
            return replace(run, due="send", attempt=attempt)
        case events.CheckMade() | events.DoubtSettled(how="resend"):
            return replace(run, due="send")
        case events.DoubtSettled():
            return replace(run, due="send", attempt=Attempt(attempt.retries, attempt.rounds + 1))
        case events.StepRetried():
            return replace(run, due="send", attempt=Attempt(attempt.retries + 1))
        case events.PassCompleted():
            return replace(run, loops=run.loops + 1, tally=replace(tally, passes=tally.passes + 1))
        case events.LoopRepeated("inner", after_failure):
            in_a_row = tally.in_a_row + 1 if after_failure else 0
            return replace(run, tally=replace(tally, in_a_row=in_a_row))
        case events.LoopLeft(forgiven):
            pardoned = tally.forgivable if forgiven else 0
            errors = run.errors[: max(0, len(run.errors) - pardoned)]
            return replace(run, errors=errors, tally=Tally(tally.passes, tally.failures - pardoned))
        case events.RoutineBegun(max_loops):
            return replace(run, max_loops=max_loops)
        case events.RunTakenOver():
            return replace(run, turn=run.turn + 1)
        case core_events.RunPaused(reason):
            return replace(run, paused=reason)
        case core_events.RunResumed():
            return replace(run, paused="")
        case core_events.ActionOpened(step):
            run = replace(_moved(run, step), due="send", attempt=Attempt())
        case core_events.ActionClosed() if run.definition.steps:
            run = _closed(run, event)
        case core_events.RunFinished(_, reason):
            run = replace(run, stop_reason=reason, paused="")
    return core.evolve(run, event)


def _moved(run: Routine, step: str) -> Routine:
    position, part = run.definition.positions[step], run.part
    tally = run.tally if part.start <= position < part.stop else Tally()
    return replace(run, position=position, tally=tally)


def _answered(run: Routine, reply: Reply, waited_ms: float) -> Attempt:
    """Update the attempt with a reply. An undelivered command does not use up a round."""
    attempt, step, fault = run.attempt, run.current_step, run.fault_in(reply)
    if reply.status == "undelivered":
        return replace(attempt, fault=fault)
    if not fault and not attempt.second:
        if step.then:
            return replace(attempt, second=step.then)
        if step.then_click:
            if widget := widget_showing(reply.result, step.then_click):
                return replace(attempt, second=f"{CLICK_WIDGET} {widget.id}")
            fault = f"No widget shows '{step.then_click}'"
    return Attempt(attempt.retries, attempt.rounds + 1, fault=fault, waited_ms=waited_ms)


def _closed(run: Routine, closed: core_events.ActionClosed) -> Routine:
    if closed.result == "passed":
        return replace(run, completed=run.completed + 1)
    tally = run.tally
    return replace(
        run,
        tally=replace(
            tally, failures=tally.failures + 1, forgivable=tally.forgivable + run.in_inner_loop
        ),
        errors=(*run.errors, f"Step {closed.step}: {closed.note}")[-MAX_ERRORS:],
        aborted_at=closed.step if run.current_step.aborts else None,
    )
