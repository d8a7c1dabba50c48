"""Workers, which claim steps one at a time and may leave after any of them."""

from collections import deque
from contextlib import suppress
from hashlib import sha256
from os import urandom
from threading import Event
from time import monotonic

from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.playbooks import replies, retelling
from waypost.application.playbooks.finding import RunFinder
from waypost.application.playbooks.replies import Replies
from waypost.application.playbooks.step_reply import Progress, StepReply
from waypost.application.playbooks.tickets import Purpose, Ticket
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows import leases
from waypost.application.workflows.scheduler import Call, FollowUp, Scheduler, next_step
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import DamagedRun, InvalidInput, Refused
from waypost.domain.core.events import Holder
from waypost.domain.core.run import Command
from waypost.domain.workflow.commands import AskAgain, Claim
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.state import Workflow

MAX_RUNS = 100
"""A claim that names no run searches this many of the most recently touched open runs."""

MAX_WORKER = 60
POLL_SECONDS = 0.05


class Workers:
    def __init__(
        self, workspace: Workspace, caller: Caller, scheduler: Scheduler, finder: RunFinder
    ) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._scheduler = scheduler
        self._finder = finder
        self._replies = Replies(scheduler.jobs)
        self._handed: deque[tuple[str, int]] = deque(maxlen=1_000)

    def claim(
        self, run_id: str | None, workflow_id: str | None, worker: str, call: Call
    ) -> StepReply:
        if len(worker) > MAX_WORKER or not worker.isprintable():
            raise InvalidInput("Invalid worker", f"A worker's name is up to {MAX_WORKER} letters.")
        token = urandom(6).hex()
        if call.request_id:
            token = sha256(ascii((worker, call.request_id)).encode()).hexdigest()[:12]
        purpose = Purpose.CLAIM_IN_PLAYBOOK if workflow_id else Purpose.CLAIM_ANYWHERE
        if run_id:
            run_id = self._runs.resolve_as(run_id, "playbook", workflow_id)
            purpose = Purpose.CLAIM_IN_RUN
        elif workflow_id and not self._finder.open_runs(workflow_id):
            self._workspace.definition(workflow_id, "playbook", Process)
        return self._claim(Ticket(run_id or "", purpose, token, worker), workflow_id, call)

    def claim_again(self, ticket: Ticket, call: Call) -> StepReply:
        in_playbook = ticket.purpose is Purpose.CLAIM_IN_PLAYBOOK
        name = self._runs.definition_of(ticket.run_id).name if in_playbook else None
        return self._claim(ticket, name, call)

    def close(self, ticket: Ticket, command: Command, call: Call) -> StepReply:
        """Carry out a command on a claimed step, and wait for the step's check or approval."""
        number = int(ticket.subject)

        def until_closed(run: Workflow) -> FollowUp | None:
            own = run.outcome_check or run.numbered(number)
            return FollowUp(AskAgain(number, True), own) if own and own.submitted else None

        update = self._scheduler.execute(ticket.run_id, command, call)
        if update.events or isinstance(command, AskAgain):
            update = self._scheduler.pursue(update, until_closed, call)
        else:
            update = retelling.as_first_told(self._runs, update, number) or update
        if visit := update.run.numbered(number):
            return self._replies.to_worker(update, visit)
        return replies.closed(update, _after(ticket.run_id, number))

    def remember(self, run_id: str, number: int) -> None:
        self._handed.append((run_id, number))

    def renew(self, run_id: str, number: int | None = None) -> None:
        """Renew the caller's lease, if it is clear which step is the caller's and it has not
        lapsed."""
        run: Workflow = self._runs.current(run_id).run
        if run.definition.is_plain and not run.claims:
            return
        held = leases.held(run)
        if number is not None:
            own = [visit for visit in held if visit.number == number]
        elif self._caller.own_runs_only:
            silent = leases.silences(self._workspace, run_id)
            actors = {key: silence.actor for key, silence in silent.items()}
            own = [visit for visit in held if actors.get(visit.instance.key) == self._caller.actor]
        else:
            own = [visit for visit in held if (run_id, visit.number) in self._handed]
        if len(own) == 1 and (number or own[0].number not in self._lapsed(run_id, run)):
            leases.renew(self._workspace, run_id, own, self._caller)

    def _claim(self, ticket: Ticket, workflow_id: str | None, call: Call) -> StepReply:
        """Claim a step. The claim's token makes a repeat harmless, so no request id is stored."""
        began, call = monotonic(), call._replace(request_id=None)
        while True:
            looked_at, pool = monotonic(), self._pool(ticket, workflow_id)
            if won := next((u for u in pool if ticket.subject in u.run.claims), None):
                return self._won(won, ticket)
            tried = []
            for update in pool:
                tried.append(update := self._try(update, ticket, call))
                if ticket.subject in update.run.claims:
                    return self._won(update, ticket)
            if not (still_open := [update for update in tried if not update.run.finished]):
                if not tried:
                    return _no_open_run()
                return replies.finished(self._scheduler.pursue(tried[0], next_step(), call))
            patience = max(self._scheduler.patience(update.run) for update in still_open)
            left = began + max(call.wait_seconds, patience) - monotonic()
            pause = min(left, max(POLL_SECONDS, 4 * (monotonic() - looked_at)))
            if left <= 0 or (call.cancelled or Event()).wait(pause):
                again = ticket._replace(run_id=still_open[0].run_id)
                return self._replies.nothing_to_claim(still_open[0], again)

    def _pool(self, ticket: Ticket, workflow_id: str | None) -> list[RunUpdate[Workflow]]:
        """The runs to claim from, the oldest first."""
        if ticket.purpose is Purpose.CLAIM_IN_RUN:
            update = self._runs.current(ticket.run_id)
            if update.run.rules == 1 and not update.run.finished:
                raise Refused(
                    "Run too old",
                    "This run began before steps could be claimed. Go on with get_next_step.",
                )
            return [update]
        pool = []
        runs = self._finder.open_runs(workflow_id).latest(MAX_RUNS)
        for run in sorted(runs, key=lambda run: run.started_at):
            with suppress(DamagedRun):
                pool.append(self._runs.current(run.run_id))
        return [update for update in pool if update.run.rules > 1]

    def _try(self, update: RunUpdate[Workflow], ticket: Ticket, call: Call) -> RunUpdate[Workflow]:
        if update.run.finished:
            return update
        holder = Holder(ticket.worker, str(ticket.subject))
        claim = Claim(holder, self._lapsed(update.run_id, update.run))
        return self._scheduler.execute(update.run_id, claim, call)

    def _won(self, update: RunUpdate[Workflow], ticket: Ticket) -> StepReply:
        number = update.run.claims[str(ticket.subject)]
        if visit := update.run.numbered(number):
            self.remember(update.run_id, number)
            return replace(self._replies.to_worker(update, visit), closed=None)
        if update.run.finished:
            return replies.finished(update)
        fresh = _after(update.run_id, number)._replace(purpose=ticket.purpose, worker=ticket.worker)
        reply = self._replies.nothing_to_claim(update, fresh)
        return replace(reply, message=f"The step that this claim won has ended. {reply.message}")

    def _lapsed(self, run_id: str, run: Workflow) -> tuple[int, ...]:
        return leases.lapsed(self._workspace, run_id, run, self._scheduler.shell.is_dead)


def _after(run_id: str, number: int) -> Ticket:
    """Return the ticket for the claim that follows a visit. It is the same on every call."""
    return Ticket(run_id, Purpose.CLAIM_IN_RUN, f"after{number}")


def _no_open_run() -> StepReply:
    message = "No run is open, so there is no step to claim."
    return StepReply("", "finished", None, [], 0, Progress(0, 0, 0), message)
