"""Driving one run: do what is due, report it, and go on until the run ends or pauses."""

from collections import deque
from contextlib import suppress
from threading import Event
from time import monotonic

from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.routines.ports import REPLY_MS, Blind, Bridge
from waypost.application.routines.report import Progress, progress_in
from waypost.application.routines.watching import ms_since, polls, watch, watch_loop
from waypost.application.runs.handler import Runs
from waypost.application.runs.update import RunUpdate
from waypost.domain.routine import attempts, commands
from waypost.domain.routine.conditions import holds
from waypost.domain.routine.decide import conditions_due
from waypost.domain.routine.events import Choice, LoopLeft, LoopRepeated
from waypost.domain.routine.state import Routine

GLANCE_SECONDS = 0.25
"""How often a waiting run checks the log to see if another process has ended it."""

DOUBT_MS = 30_000
"""How long a command in doubt gets to show its effect before the caller is asked."""

IDLE_PASS_MS = 200
"""The pause after a pass with no command or timed WAIT, which would otherwise fill the log."""


class _Stopped(Exception):
    """A wait was cut short, so it has no result to report."""


def request_id_for(runs: Runs, run_id: str, number: int) -> str:
    """Derive a command's request id from the log, so a resumed run recognises a missed reply."""
    return runs.id_for("command", run_id, str(number))[:8]


class Drive:
    def __init__(
        self, runs: Runs, bridge: Bridge, caller: Caller, update: RunUpdate[Routine]
    ) -> None:
        self.run_id, self.run = update.run_id, update.run
        self._news: deque[Progress] = deque(maxlen=1_000)
        self.stop = Event()
        self._runs = runs
        self._bridge = bridge
        self._caller = caller
        self._turn = update.run.turn
        self._glanced = monotonic()
        self._idle = True

    def go(self, in_doubt: Choice | None) -> None:
        with suppress(_Stopped):
            if self.run.due == "reply":
                self._settle_doubt(in_doubt)
            while not (self.run.finished or self.run.paused):
                self._rest(0)
                self._send() if self.run.due == "send" else self._look()
            return
        self._report(commands.Pause("cancelled"))

    def take_news(self) -> list[Progress]:
        """The steps that have ended since anyone last asked. Any thread may ask."""
        news: list[Progress] = []
        with suppress(IndexError):
            for _ in range(len(self._news)):
                news.append(self._news.popleft())
        return news

    def _send(self) -> None:
        step = self.run.current_step
        awaited = step.condition or self.run.awaits_program
        if not self.run.attempt.second:
            self._rest(step.delay_before_ms)
        self._report(commands.Send(self._proof_holds()))
        self._idle = False
        # A program may answer a long command only when it is done, and the condition decides.
        timeout_ms = min(step.timeout_ms, REPLY_MS) if step.condition else step.timeout_ms
        start = monotonic()
        reply = self._bridge.exchange(self.run.line, self._request_id(), timeout_ms, self._stopped)
        if reply.status == "timeout" and self._stopped():
            raise _Stopped
        called_off = reply.status == "undelivered" and self._stopped()
        self._report(commands.RecordReply(reply, ms_since(start), called_off))
        if not (awaited or (self.run.due == "send" and self.run.attempt.second)):
            self._rest(step.delay_after_ms)

    def _look(self) -> None:
        run, step = self.run, self.run.current_step
        timeout_ms = 0.0
        if run.due == "await" and step.line:
            timeout_ms = step.timeout_ms - run.attempt.waited_ms
        elif run.due == "await":
            self._rest(step.delay_before_ms)
            timeout_ms = step.timeout_ms
            self._idle &= bool(step.condition)
        elif run.due == "until" and step.until and run.attempt.rounds:
            timeout_ms = step.until.timeout_ms
        if run.due == "await" and run.awaits_program:
            look = watch_loop(self._bridge, timeout_ms, self._stopped, step.poll_ms)
        else:
            look = watch(self._bridge, conditions_due(run), timeout_ms, self._stopped, step.poll_ms)
        if not look.held:
            self._rest(0)
        self._report(look)
        if run.due == "await":
            self._rest(step.delay_after_ms)

    def _settle_doubt(self, choice: Choice | None) -> None:
        missed = self._bridge.latest()
        if missed and missed.request_id == self._request_id():
            return self._report(commands.RecordReply(missed, 0))
        step, proof, held = self.run.current_step, attempts.proof_of(self.run), None
        if proof and not self.run.attempt.held_before:
            wait = step.until.timeout_ms if step.until and not step.condition else step.timeout_ms
            if not attempts.may_resend(self.run):
                wait = min(wait, DOUBT_MS)
            look = watch(self._bridge, [proof], 0 if choice else wait, self._stopped)
            self._rest(0)
            held = None if look.blind else bool(look.held)
        return self._report(commands.SettleDoubt(held, choice))

    def _proof_holds(self) -> bool:
        """Whether the step's condition already holds, and so can prove nothing later.

        If the state cannot be read, assume that it does.
        """
        proof = attempts.proof_of(self.run)
        try:
            return bool(proof) and holds(proof, self._bridge.state(settled=False))
        except Blind:
            return True

    def _report(self, command: commands.Driven) -> None:
        update = self._runs.execute(self.run_id, replace(command, turn=self._turn), self._caller)
        left, self.run = self.run.position, update.run
        self._news.extend(progress_in(update))
        kinds = {type(event) for event in update.events}
        if LoopRepeated in kinds or (LoopLeft in kinds and self.run.position <= left):
            outer = self.run.part.outer
            delay_ms = outer.delay_ms if outer and LoopRepeated("outer") in update.events else 0
            idle, self._idle = self._idle, True
            self._rest(max(delay_ms, IDLE_PASS_MS * idle))

    def _rest(self, ms: float) -> None:
        if self.run.finished or self.run.paused:
            return
        for _ in polls(ms / 1_000):
            if self._stopped():
                raise _Stopped

    def _stopped(self) -> bool:
        if monotonic() - self._glanced > GLANCE_SECONDS:
            self._glanced = monotonic()
            logged: Routine = self._runs.current(self.run_id).run
            if logged.finished or logged.turn != self._turn:
                self.stop.set()
        return self.stop.is_set()

    def _request_id(self) -> str:
        return request_id_for(self._runs, self.run_id, self.run.sent)
