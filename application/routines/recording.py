"""Commands sent one at a time, kept in the caller's `bridge` run until saved as a routine."""

from collections.abc import Callable
from datetime import timedelta
from math import ceil
from time import monotonic

from waypost.application.caller import Caller
from waypost.application.routines.drive import request_id_for
from waypost.application.routines.ports import REPLY_MS, Bridge, SavedStep
from waypost.application.routines.watching import ms_since, watch
from waypost.application.runs.update import RunUpdate
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Refused
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Mode
from waypost.domain.routine.commands import RecordByHand, Save, SendByHand
from waypost.domain.routine.conditions import read_condition
from waypost.domain.routine.decide import worked
from waypost.domain.routine.events import CommandAnswered, CommandSent
from waypost.domain.routine.protocol import command_line, starts_loop
from waypost.domain.routine.script import BRIDGE, Script
from waypost.domain.routine.state import Routine

RECENT = timedelta(hours=1)
"""After a silence this long, exchanges go to a new run."""

CONDITION_MS = 30_000
LOOP_MS = 3_600_000
BY_HAND = Script(kind="routine", name=BRIDGE, description="Exchanges outside any routine.")


class Recording:
    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._number = 0

    def exchange(
        self,
        bridge: Bridge,
        line: str,
        timeout_ms: int | None,
        request_id: str | None,
        condition: str = "",
        stopped: Callable[[], bool] = lambda: False,
    ) -> tuple[CommandAnswered, str]:
        """Send a command. Return its result, and why the state was unreadable if it was."""
        if condition:
            read_condition(condition)
        update = self._intend(SendByHand(command_line(line), condition), request_id)
        run_id, number = update.run_id, update.run.sent
        if update.repeated:
            return self._logged_answer(run_id, number), ""
        limit = timeout_ms or (CONDITION_MS if condition else REPLY_MS)
        start, tag = monotonic(), request_id_for(self._runs, run_id, number)
        reply_ms = min(limit, REPLY_MS) if condition else limit
        reply = bridge.exchange(line.strip(), tag, reply_ms, stopped)
        met, blind = None, ""
        if condition and reply.status != "undelivered":
            look = watch(bridge, [condition], limit - ms_since(start), stopped)
            met, blind = bool(look.held), look.blind
        record = RecordByHand(number, reply, ms_since(start), met)
        answered = self._runs.execute(run_id, record, self._caller).events[0]
        assert isinstance(answered, CommandAnswered)
        return answered, blind

    def successes(self, run_id: str) -> list[SavedStep]:
        """Return the commands that worked in a `bridge` run, as steps with generous timeouts."""
        if not self._runs.exists(run_id):
            return []
        events = [record.event for record in self._runs.history(run_id)[1]]
        sent = {event.number: event for event in events if isinstance(event, CommandSent)}
        return [
            SavedStep(
                sent[event.number].line,
                sent[event.number].condition,
                _timeout_for(sent[event.number], event),
            )
            for event in events
            if isinstance(event, CommandAnswered) and worked(event)
        ]

    def close(self, run_id: str, command: Save | Finish, request_id: str | None = None) -> None:
        self._runs.execute(run_id, command, self._caller, request_id)

    def run_of(self, request_id: str | None) -> str | None:
        """The run that holds a request, if that has been made before."""
        earlier = self._workspace.run_of_request(request_id)
        if earlier and self._runs.definition_of(earlier) != BY_HAND:
            raise Refused("Request id reused", f"'{request_id}' was used for another call.")
        return earlier

    def latest(self) -> str:
        """The actor's latest run id. Ids are numbered, so all its processes find the same run."""
        number = self._number
        while self._runs.exists(self._id(number + 1)):
            number += 1
        self._number = number
        return self._id(number)

    def _intend(self, command: SendByHand, request_id: str | None) -> RunUpdate[Routine]:
        if earlier := self.run_of(request_id):
            return self._runs.execute(earlier, command, self._caller, request_id)
        run_id = self.latest()
        if summary := self._workspace.overview.read(lambda overview: overview.runs.get(run_id)):
            over = summary.finished or summary.damaged
            if not over and self._workspace.clock() - summary.last_at > RECENT:
                self.close(run_id, Finish("success", "No exchange for an hour"))
                over = True
            run_id = self._id(self._number + over)
        return self._runs.start(
            BY_HAND, command, self._caller, mode=Mode.OBSERVE, run_id=run_id, request_id=request_id
        )

    def _logged_answer(self, run_id: str, number: int) -> CommandAnswered:
        for record in reversed(self._runs.history(run_id)[1]):
            if isinstance(record.event, CommandAnswered) and record.event.number == number:
                return record.event
        raise Refused(
            "In doubt",
            "This request's command may have gone out, but no result is logged, so it was not "
            "sent again. Look at the program, and use a new request_id to send it anyway.",
        )

    def _id(self, number: int) -> str:
        return self._runs.id_for(BRIDGE, self._caller.actor, str(number))


def _timeout_for(sent: CommandSent, answered: CommandAnswered) -> int:
    """Choose a saved step's timeout. A loop replies early, so its reply time is no guide."""
    least = LOOP_MS if starts_loop(sent.line) and not sent.condition else 10_000
    return max(least, ceil(3 * answered.waited_ms / 1_000) * 1_000)
