"""Bots: one open run each, whose actions are fetched by name and closed one at a time."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from waypost.application.analytics.forecasts import dissent
from waypost.application.bots import replies, state_file
from waypost.application.bots.replies import ActionReply, CloseReply
from waypost.application.caller import Caller
from waypost.application.runs.replies import NextCall, Resumption
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows.scheduler import Call, Scheduler, next_step
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput, NotFound, Refused, WaypostError
from waypost.domain.core.run import Command, Finish
from waypost.domain.core.vocabulary import Result
from waypost.domain.workflow.commands import Close, Fetch
from waypost.domain.workflow.process import Process, unnumbered
from waypost.domain.workflow.state import Workflow


class Bots:
    """The use cases for bots. Run ids derive from a counter, so only one run can come next."""

    def __init__(
        self, workspace: Workspace, caller: Caller, scheduler: Scheduler, files: state_file.BotFiles
    ) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._scheduler = scheduler
        self._files = files
        self._counts: dict[str, int] = {}

    def action(
        self,
        bot: str,
        behavior: str = "",
        action: str = "",
        parameters: Mapping[str, Any] | None = None,
        request_id: str | None = None,
    ) -> ActionReply:
        """Get an action's instructions: the current one, a behavior's, or the one named."""
        given = parameters or {}
        new_run, task = _is_true(given.get("new_run")), str(given.get("task") or "")
        count = self._count(bot)
        run_id = self._repeated(bot, request_id)
        if not run_id:
            run_id = self._id(bot, count) if count else self._adopt(bot, task, new_run)
            if new_run and run_id and self._runs.current(run_id).run.finished:
                run_id, count = None, count or 1
        process = self._process(bot, run_id)
        step = f"{unnumbered(behavior)}.{unnumbered(action)}" if action else ""
        if aside := next((aside for aside in process.asides if aside.name == step), None):
            return replies.aside_reply(process, aside)
        waived, warnings = self._waived(process)
        command = Fetch(
            step, "" if step else unnumbered(behavior), _is_true(given.get("confirm")), waived
        )
        if run_id:
            update = self._runs.execute(run_id, command, self._caller, request_id)
        else:
            update = self._start(process, count + 1, command, task, request_id)
        reply = replies.action_reply(update, dissent(self._workspace, update.run_id, update.run))
        warnings += replies.unmet(update, command, new_run)
        return replace(reply, warnings=warnings + self._project(update))

    def close_current_action(
        self,
        bot: str,
        action: str = "",
        note: str = "",
        result: Result = "passed",
        request_id: str | None = None,
    ) -> CloseReply:
        """Close the current action and move to the next. With `action`, a retry closes nothing."""
        count = self._count(bot)
        run_id = self._repeated(bot, request_id) or (
            self._id(bot, count) if count else self._adopt(bot, "")
        )
        if run_id is None:
            tool = replies.tool_name(self._process(bot, None), "tool")
            raise NotFound("No active workflow found", f"No run is open. Call {tool} to start one.")
        waived, warnings = self._waived(self._process(bot, run_id))
        action = state_file.plain_name(bot, action)
        command = Close(action, result, note, waived)
        call = Call(self._caller, request_id)
        update = self._scheduler.execute(run_id, command, call)
        update = self._scheduler.pursue(update, next_step(repeating=command), call)
        reply = replies.close_reply(update, action)
        return replace(reply, warnings=reply.warnings + warnings + self._project(update))

    def resume(self, update: RunUpdate[Workflow]) -> Resumption:
        reply = replies.action_reply(update, None)
        next_call = NextCall(replies.tool_name(update.run.definition, "tool"), {}, "now")
        return Resumption(next_call, update.run.current_step.prompt, {"message": reply.message})

    def finish(self, run_id: str, command: Finish, request_id: str | None) -> RunUpdate[Workflow]:
        update = self._scheduler.finish(run_id, command, Call(self._caller, request_id))
        self._project(update)
        return update

    def _id(self, bot: str, number: int) -> str:
        return self._runs.id_for("bot", bot, str(number))

    def _count(self, bot: str) -> int:
        count = self._counts.get(bot, 0)
        while self._runs.exists(self._id(bot, count + 1)):
            count += 1
        self._counts[bot] = count
        return count

    def _repeated(self, bot: str, request_id: str | None) -> str | None:
        run_id = self._workspace.run_of_request(request_id)
        return run_id if run_id and self._runs.definition_of(run_id).name == bot else None

    def _process(self, bot: str, run_id: str | None) -> Process:
        pinned = run_id and self._runs.definition_of(run_id)
        return (
            pinned
            if isinstance(pinned, Process)
            else self._workspace.definition(bot, "bot", Process)
        )

    def _start(
        self, process: Process, number: int, command: Command, task: str, request_id: str | None
    ) -> RunUpdate[Workflow]:
        return self._runs.start(
            process,
            command,
            self._caller,
            mode=self._workspace.mode_for(process),
            task=task,
            run_id=self._id(process.name, number),
            request_id=request_id,
        )

    def _adopt(self, bot: str, task: str, or_start_afresh: bool = False) -> str | None:
        """Import the project's state file, if there is one, as the bot's first run."""
        process = self._process(bot, None)
        try:
            state = self._files.read_state(process)
            if state is None:
                return None
            adoption = state_file.adoption(process, state)
        except InvalidInput as unusable:
            if or_start_afresh:
                return None
            raise Refused(
                "Cannot determine current action",
                f"{unusable.message} It was left alone. Correct or delete it, or start afresh by "
                'calling the bot\'s tool with parameters {"new_run": true}.',
            ) from unusable
        return self._start(process, 1, adoption, task, None).run_id

    def _waived(self, process: Process) -> tuple[tuple[str, ...], tuple[str, ...]]:
        try:
            return state_file.waived(process, self._files.execution_settings()), ()
        except InvalidInput as unreadable:
            return (), (f"{unreadable.message} No action is skipped.",)

    def _project(self, update: RunUpdate[Workflow]) -> tuple[str, ...]:
        """Rewrite the state file from the log. The step is committed, so a failure only warns."""
        bot = update.run.definition

        def from_the_log(old: state_file.State) -> state_file.State:
            aggregate, records = self._runs.history(self._id(bot.name, self._count(bot.name)))
            return state_file.projected(old, aggregate.state, records, self._workspace.clock())

        try:
            if update.events:
                self._files.update_state(bot, from_the_log)
        except WaypostError as failure:
            return (f"The step is recorded, but the state file is stale. {failure.message}",)
        return ()


def _is_true(value: object) -> bool:
    return str(value).lower() == "true"
