"""Playbooks: choosing one, and following it by tickets, by claims or by position."""

from collections.abc import Mapping, Sequence
from threading import Event

from msgspec.structs import replace

from waypost.application.analytics.forecasts import dissent
from waypost.application.caller import Caller
from waypost.application.eventstore import run_ids
from waypost.application.experiments.drawing import drawn
from waypost.application.playbooks import arguments, resuming, retelling, tickets
from waypost.application.playbooks.finding import RunFinder
from waypost.application.playbooks.plan import SAME_TASK, Plan, begun, plan_of
from waypost.application.playbooks.replies import Replies
from waypost.application.playbooks.search import Offer, search
from waypost.application.playbooks.step_reply import StepReply
from waypost.application.playbooks.tickets import Purpose, Ticket
from waypost.application.playbooks.workers import Workers
from waypost.application.runs.replies import Resumption
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows.scheduler import Call, Goal, Scheduler, next_step
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Departure, InvalidInput, Refused
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Mode, Result
from waypost.domain.workflow.commands import Advance, AskAgain, Select, Skip, Submit
from waypost.domain.workflow.events import Setting
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.state import Workflow


class Playbooks:
    """One caller's view of the playbooks. A call that waits ends once `cancelled` is set."""

    def __init__(self, workspace: Workspace, caller: Caller, scheduler: Scheduler) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._scheduler = scheduler
        self._finder = RunFinder(workspace, caller)
        self._replies = Replies(scheduler.jobs)
        self._workers = Workers(workspace, caller, scheduler, self._finder)

    def available(self, task_description: str = "", category: str = "") -> Offer:
        return search(self._workspace.definitions("playbook", Process), task_description, category)

    def select(
        self,
        workflow_id: str,
        task: str = "",
        available_context: Sequence[str] = (),
        mcp_servers: Sequence[str] | None = None,
        strict: bool = False,
        mode: Mode | str | None = None,
        request_id: str | None = None,
        inputs: Mapping[str, object] | None = None,
        begin: bool = False,
        cancelled: Event | None = None,
    ) -> Plan:
        """Start a run and say which of its steps will run. With `begin`, it is a `Begun`."""
        servers = None if mcp_servers is None else arguments.names(mcp_servers)
        given = {name: arguments.as_stored(name, value) for name, value in (inputs or {}).items()}
        command = Select(arguments.names(available_context), servers, strict, given, begin)
        update = self._start(workflow_id, command, task, mode, request_id)
        plan = plan_of(update, self._finder.beside(update.run_id, workflow_id))
        if not begin:
            return plan
        call = Call(self._caller, request_id, 0, cancelled)
        return begun(plan, self._lead_on(update, next_step(), call, by_ticket=True))

    def next_step(
        self,
        run_id: str | None = None,
        current_step: int = 0,
        available_context: Sequence[str] = (),
        result: Result = "passed",
        note: str = "",
        workflow_id: str | None = None,
        request_id: str | None = None,
        ticket: str | None = None,
        output: object = None,
        wait_s: float = 0,
        cost_usd: float | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cancelled: Event | None = None,
    ) -> StepReply:
        """Close the step of a ticket and get the next. With no ticket, go to a position."""
        if current_step < 0 or result not in ("passed", "failed"):
            raise InvalidInput(
                "Invalid arguments", "current_step is 0 or more, and result 'passed' or 'failed'."
            )
        context, value = arguments.names(available_context), arguments.as_stored("output", output)
        cost = arguments.cost(cost_usd, input_tokens, output_tokens)
        call = Call(self._caller, request_id, arguments.wait_seconds(wait_s), cancelled)
        if not ticket:
            advance = Advance(current_step, context, result, note, value, cost)
            return self._advance(run_id, workflow_id, advance, call)
        held = self._read(ticket, run_id, workflow_id)
        if isinstance(number := held.subject, str):
            return self._workers.claim_again(held, call)
        if held.purpose in (Purpose.CLOSE, Purpose.CLOSE_CLAIMED):
            return self._use(held, Submit(number, context, result, note, value, cost), call)
        claimed = held.purpose is Purpose.ASK_AGAIN_CLAIMED
        return self._use(held, AskAgain(number, claimed, context), call)

    def claim(
        self,
        run_id: str | None = None,
        workflow_id: str | None = None,
        worker: str = "",
        wait_s: float = 0,
        request_id: str | None = None,
        cancelled: Event | None = None,
    ) -> StepReply:
        """Claim a ready step that nobody holds, from one run, one playbook's runs, or any run."""
        call = Call(self._caller, request_id, arguments.wait_seconds(wait_s), cancelled)
        return self._workers.claim(run_id, workflow_id, worker, call)

    def skip_step(
        self,
        run_id: str | None = None,
        reason: str = "",
        request_id: str | None = None,
        ticket: str | None = None,
        cancelled: Event | None = None,
    ) -> StepReply:
        call = Call(self._caller, request_id, 0, cancelled)
        if ticket:
            held = self._read(ticket, run_id)
            if isinstance(held.subject, str) or held.purpose not in _FOR_A_STEP:
                raise InvalidInput("Invalid ticket", "This ticket holds no step to skip.")
            return self._use(held, Skip(reason, held.subject), call)
        if not run_id:
            raise InvalidInput("Invalid arguments", "Give the step's ticket, or else run_id.")
        run_id = self._runs.resolve_as(run_id, "playbook")
        update = self._scheduler.execute(run_id, Skip(reason), call)
        return self._lead_on(update, next_step(), call, by_ticket=False)

    def resume(self, update: RunUpdate[Workflow]) -> Resumption:
        by_ticket = not update.run.definition.is_plain
        return resuming.resumption(update, self._replies.to_lead(update, by_ticket), by_ticket)

    def prompt(self, run_id: str, instance: str | None = None) -> str:
        """The whole prompt of a step that is under way."""
        run_id = self._runs.resolve_as(run_id, "playbook")
        return resuming.prompt_of(self._runs.current(run_id).run, instance)

    def touch(self, run_id: str) -> None:
        """Fire a run's due timers, and renew the lease of the caller's step."""
        self._scheduler.touch(run_id, self._caller)
        self._workers.renew(run_id)

    def finish(self, run_id: str, command: Finish, request_id: str | None) -> RunUpdate[Workflow]:
        return self._scheduler.finish(run_id, command, Call(self._caller, request_id))

    def _read(self, text: str, run_id: str | None, workflow_id: str | None = None) -> Ticket:
        ticket = tickets.read(text)
        if run_id and not ticket.run_id.startswith(run_id):
            raise InvalidInput("Wrong run", f"This ticket is for run {ticket.run_id}.")
        self._runs.resolve_as(ticket.run_id, "playbook", workflow_id)
        return ticket

    def _use(self, ticket: Ticket, command: Submit | Skip | AskAgain, call: Call) -> StepReply:
        number = int(ticket.subject)
        try:
            if ticket.purpose in (Purpose.CLOSE_CLAIMED, Purpose.ASK_AGAIN_CLAIMED):
                return self._workers.close(ticket, command, call)
            update = self._scheduler.execute(ticket.run_id, command, call)
        except InvalidInput:
            self._workers.renew(ticket.run_id, number)
            raise
        except Refused as refusal:
            raise resuming.with_way_back(
                refusal, ticket, self._runs.current(ticket.run_id)
            ) from None
        is_current = isinstance(command, AskAgain) and number == update.run.lead
        if update.events or is_current:
            return self._lead_on(update, next_step(), call, by_ticket=True)
        if first := retelling.as_first_told(self._runs, update, number):
            return self._reply(first, by_ticket=True)
        reply = self._reply(update, by_ticket=True)
        if isinstance(command, AskAgain) or update.run.finished:
            return reply
        return replace(reply, message=f"That ticket was used before. {reply.message}")

    def _advance(
        self, run_id: str | None, workflow_id: str | None, command: Advance, call: Call
    ) -> StepReply:
        if run_id:
            run_id = self._runs.resolve_as(run_id, "playbook", workflow_id)
        else:
            run_id = self._finder.meant(workflow_id, command.position, call.request_id)
        if not run_id or self._began_by(call.request_id):
            return self._start_and_advance(workflow_id or "", command, call)
        try:
            update = self._scheduler.execute(run_id, command, call)
            return self._lead_on(update, next_step(command), call, by_ticket=False)
        except Departure as refusal:
            raise resuming.with_way_on(refusal, self._runs.current(run_id).run) from None

    def _began_by(self, request_id: str | None) -> bool:
        """Whether this call repeats one that started a run, and so was stored as a `Select`."""
        process = self._runs.started_by(request_id) if request_id else None
        return isinstance(process, Process) and not process.is_plain

    def _start_and_advance(self, workflow_id: str, command: Advance, call: Call) -> StepReply:
        update = self._start(workflow_id, command, "", None, call.request_id)
        reply = self._lead_on(update, next_step(), call, by_ticket=False)
        if not (open_runs := self._finder.beside(update.run_id, workflow_id)):
            return reply
        message = f"{reply.message} This call started a new run.{SAME_TASK}"
        return replace(reply, open_runs=tuple(open_runs), message=message)

    def _start(
        self,
        workflow_id: str,
        command: Select | Advance,
        task: str,
        mode: Mode | str | None,
        request_id: str | None,
    ) -> RunUpdate[Workflow]:
        run_id = self._runs.id_for("request", request_id) if request_id else run_ids.random_id()
        process, draw = drawn(self._workspace, workflow_id, run_id, request_id)
        shell, limits = self._scheduler.shell, self._workspace.limits
        if not process.is_plain:
            if isinstance(command, Advance):
                command = Select(command.context, begin=True)
            setting = Setting(run_id, shell.run_dir(run_id), limits.items, limits.output_bytes)
            command = replace(command, setting=setting)
        update: RunUpdate[Workflow] = self._runs.start(
            process, command, self._caller, mode=self._workspace.mode_for(process, mode),
            task=task, run_id=run_id, request_id=request_id, asked=mode, draw=draw,
        )  # fmt: skip
        if not process.is_plain:
            shell.make_run_dir(update.run.setting.run_dir)
            self._scheduler.attend(update, self._caller)
        self._finder.remember(update.run_id, workflow_id)
        return update

    def _lead_on(
        self, update: RunUpdate[Workflow], goal: Goal, call: Call, by_ticket: bool
    ) -> StepReply:
        before = update.version - len(update.events)
        update = self._scheduler.pursue(update, goal, call)
        if not update.run.definition.is_plain:
            update = retelling.with_skips_since(self._runs, update, before)
        return self._reply(update, by_ticket)

    def _reply(self, update: RunUpdate[Workflow], by_ticket: bool) -> StepReply:
        run_id, run = update.run_id, update.run
        self._finder.remember(run_id, run.definition.name)
        self._workers.remember(run_id, run.lead)
        return self._replies.to_lead(update, by_ticket, dissent(self._workspace, run_id, run))


_FOR_A_STEP = (Purpose.CLOSE, Purpose.CLOSE_CLAIMED)
