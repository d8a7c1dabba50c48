"""Playbooks: choosing one, and walking it by position."""

from collections.abc import Sequence

from waypost.application.analytics.forecasts import dissent
from waypost.application.caller import Caller
from waypost.application.playbooks.plan import Plan, plan_of
from waypost.application.playbooks.search import Offer, search
from waypost.application.playbooks.step_reply import StepReply, naming_open_runs, reply_to
from waypost.application.runs.status import NextCall, Resumption, RunLine, line_of
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows.verification import Verifier
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Departure, InvalidInput, NotFound
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Mode, Result
from waypost.domain.workflow.commands import Advance, Select, Skip
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 10


class Playbooks:
    """One caller's view of the playbooks. It remembers which runs that caller last touched."""

    def __init__(self, workspace: Workspace, caller: Caller, verifier: Verifier) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._verifier = verifier
        self._last: dict[str, str] = {}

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
    ) -> Plan:
        """Start a run and say which of its steps will run."""
        servers = None if mcp_servers is None else _names(mcp_servers)
        command = Select(_names(available_context), servers, strict)
        update = self._start(workflow_id, command, task, mode, request_id)
        return plan_of(update, self._open_beside(update))

    def next_step(
        self,
        run_id: str | None = None,
        current_step: int = 0,
        available_context: Sequence[str] = (),
        result: Result = "passed",
        note: str = "",
        workflow_id: str | None = None,
        request_id: str | None = None,
    ) -> StepReply:
        """Get the step at a position, or the first after it that can run."""
        if current_step < 0 or result not in ("passed", "failed"):
            raise InvalidInput(
                "Invalid arguments", "current_step is 0 or more, and result 'passed' or 'failed'."
            )
        command = Advance(current_step, _names(available_context), result, note)
        if run_id:
            run_id = self._runs.resolve_as(run_id, "playbook", workflow_id)
        else:
            run_id = self._meant(workflow_id, current_step, request_id)
        if run_id:
            try:
                update = self._verifier.carry_out(run_id, command, self._caller, request_id)
            except Departure as refusal:
                raise _with_the_way_on(refusal, self._runs.current(run_id).run) from None
            return self._reply(update)
        update = self._start(workflow_id or "", command, "", None, request_id)
        return naming_open_runs(self._reply(update), self._open_beside(update))

    def skip_step(self, run_id: str, reason: str, request_id: str | None = None) -> StepReply:
        run_id = self._runs.resolve_as(run_id, "playbook")
        return self._reply(self._runs.execute(run_id, Skip(reason), self._caller, request_id))

    def resume(self, update: RunUpdate[Workflow]) -> Resumption:
        reply = reply_to(update, None)
        arguments = {"run_id": update.run_id, "current_step": reply.next_step}
        if reply.step is None:
            return Resumption(NextCall("get_next_step", arguments, "now"))
        details = {
            "message": reply.message,
            "progress": reply.progress,
            "feedback": reply.step.feedback,
            "missing_context": reply.step.missing_context,
            "context": sorted(update.run.context),
        }
        submitted = update.run.visit.approval or update.run.visit.check
        when = "now" if submitted else "when the step is done"
        when = "once a person has answered" if update.run.waiting else when
        next_call = NextCall("get_next_step", arguments, when)
        return Resumption(next_call, reply.step.prompt, details)

    def finish(self, run_id: str, command: Finish, request_id: str | None) -> RunUpdate[Workflow]:
        return self._runs.execute(run_id, command, self._caller, request_id)

    def _start(
        self,
        workflow_id: str,
        command: Select | Advance,
        task: str,
        mode: Mode | str | None,
        request_id: str | None,
    ) -> RunUpdate[Workflow]:
        process = self._workspace.definition(workflow_id, "playbook", Process, request_id)
        chosen = self._workspace.mode_for(process, mode)
        update = self._runs.start(
            process,
            command,
            self._caller,
            mode=chosen,
            task=task,
            request_id=request_id,
            asked=mode,
        )
        self._last[workflow_id] = self._last[""] = update.run_id
        return update

    def _open_beside(self, update: RunUpdate[Workflow]) -> list[RunLine]:
        """The latest other open runs of a new run's playbook."""
        latest = self._workspace.open_runs(update.run.definition.name).latest(MAX_NAMED + 1)
        now = self._workspace.clock()
        return [line_of(run, now) for run in latest if run.run_id != update.run_id][:MAX_NAMED]

    def _reply(self, update: RunUpdate[Workflow]) -> StepReply:
        self._last[update.run.definition.name] = self._last[""] = update.run_id
        return reply_to(update, dissent(self._workspace, update.run_id, update.run))

    def _last_run(self, workflow_id: str) -> str | None:
        """A token's calls are spread over replicas, so only the log knows what it did last."""
        if not self._caller.own_runs_only:
            return self._last.get(workflow_id)
        actor = self._caller.actor
        return self._workspace.overview.read(lambda o: o.last_moved(actor, "playbook", workflow_id))

    def _meant(self, workflow_id: str | None, position: int, request_id: str | None) -> str | None:
        """The run that a call without a run id is about. None means a new one."""
        if repeated := self._workspace.run_of_request(request_id):
            return self._runs.resolve_as(repeated, "playbook", workflow_id)
        last = self._last_run(workflow_id or "")
        if last and (position or not workflow_id or not self._runs.current(last).run.finished):
            return last
        if workflow_id and not position:
            return None
        playbooks = self._workspace.open_runs(workflow_id).where(lambda g: g.kind == "playbook")
        if self._caller.own_runs_only:
            playbooks, _ = playbooks.by_actor(self._caller.actor)
        candidates = playbooks.latest(MAX_NAMED)
        if len(candidates) == 1:
            return candidates[0].run_id
        if not candidates:
            if workflow_id:
                self._workspace.definition(workflow_id, "playbook", Process)
            raise NotFound(
                "No open run",
                "No such run is open. Start one with select_workflow, or with workflow_id and "
                "current_step 0.",
            )
        now = self._workspace.clock()
        raise InvalidInput(
            "Several open runs",
            "Several runs are open. Pass the run_id of the one you mean: "
            + ", ".join(run.run_id for run in candidates),
            candidates=[line_of(run, now) for run in candidates],
        )


def _with_the_way_on(refusal: Departure, run: Workflow) -> Departure:
    """A refusal names steps, but the next call takes a number."""
    next_step = run.position + bool(run.step)
    when = f"When '{run.step}' is done, call" if run.step else "Call"
    message = (
        f"{refusal.message} Nothing moved. {when} get_next_step with current_step {next_step}."
    )
    told = Departure(refusal.error, message, refusal.attempted, refusal.allowed)
    told.details |= refusal.details | {"next_step": next_step}
    return told


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
