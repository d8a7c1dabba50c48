"""The engine's loop: ask the model, record its reply, run its tool, record the step."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from time import perf_counter

from waypost.application.guidance import prompts
from waypost.application.guidance.provider import Message, Provider, ProviderError
from waypost.application.guidance.service import Guidance
from waypost.application.guidance.tools import Tool, use
from waypost.application.wording import storable
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Departure
from waypost.domain.core.events import ActionClosed, DepartureRefused
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Result
from waypost.domain.guided.commands import Declare, RecordFailedTurn, Reopen, Report
from waypost.domain.guided.events import ModelReplied, ToolReturned
from waypost.domain.guided.state import GuidedRun, evolve

Watcher = Callable[[ModelReplied], None]
INTERRUPTED = (
    "Error: the run was interrupted while this tool ran, so it may or may not have taken effect."
)


class Conversation:
    """The messages are a fold over the run's events, so resuming needs nothing but the log."""

    def __init__(
        self, workspace: Workspace, guidance: Guidance, run_id: str, tools: Mapping[str, Tool]
    ) -> None:
        self._runs = workspace.runs
        self._guidance = guidance
        self._tools = tools
        self.run_id, catalog = guidance.guided(run_id)
        now = workspace.runs.current(self.run_id).run
        self._run = GuidedRun(definition=catalog, mode=now.mode, task=now.task)
        self._version = 0
        self._messages: list[Message] = []
        self._news = f"Task: {now.task}"

    async def carry_on(self, llm: Provider, max_turns: int, watch: Watcher | None = None) -> None:
        """Take up to `max_turns` more turns. A run that is not done by then is abandoned."""
        self._guidance.execute(self.run_id, Reopen())
        if turn := self._catch_up().pending:  # a tool is never run twice: it may have taken effect
            self._close(turn, *(("failed", INTERRUPTED) if turn.tool else ("passed", None)))
        if reset := getattr(llm, "reset_session", None):
            reset()
        for _ in range(max_turns):
            if self._run.finished:
                return
            await self._turn(llm, watch)
        if not self._run.finished:
            reason = f"Not done after {max_turns:,} turns"
            self._guidance.execute(self.run_id, Finish("abandoned", reason))

    async def _turn(self, llm: Provider, watch: Watcher | None) -> None:
        messages = [*self._messages, prompts.told(self._run, self._news)]
        system = prompts.system_prompt(self._run, self._tools)
        began = perf_counter()
        try:
            reply = await llm.call(messages, system, prompts.response_schema(self._tools))
            turn = prompts.turn_from(reply, (perf_counter() - began) * 1000)
        except ProviderError as error:
            paid = prompts.paid_for(error.usage, (perf_counter() - began) * 1000)
            if paid.cost:
                self._guidance.execute(self.run_id, RecordFailedTurn(storable(error.message), paid))
            message = f"{error.message} Run {self.run_id} is still open and can be resumed."
            raise ProviderError(message, usage=error.usage, run_id=self.run_id) from error
        # the refusal is in the log, and the model's next message is built from that
        with suppress(Departure):
            self._guidance.execute(self.run_id, Declare(turn))
        if self._catch_up().pending:
            self._close(turn, *await use(self._tools, turn) if turn.tool else ("passed", None))
            if watch:
                watch(turn)

    def _close(self, turn: ModelReplied, result: Result, tool_result: str | None) -> None:
        report = Report(
            turn.action_type,
            turn.tool,
            result,
            cost=turn.cost,
            duration_ms=turn.duration_ms,
            is_done=turn.is_done,
            evidence="observed" if turn.tool else "claimed",
            retries=self._run.refusals,
            tool_result=tool_result,
        )
        self._guidance.record(self.run_id, report)
        self._catch_up()

    def _catch_up(self) -> GuidedRun:
        for record in self._runs.events(self.run_id, self._version):
            match event := record.event:
                case ModelReplied():
                    self._messages += [prompts.told(self._run, self._news), prompts.said(event)]
                    self._news = ""
                case ToolReturned(text) if self._run.pending:
                    self._news = f"Result of {self._run.pending.tool}:\n{text}"
                case DepartureRefused(message=message) if event.paid:
                    self._news = f"Refused, and no tool was run. {message}"
                # a step that was reported over MCP
                case ActionClosed(step, note=note) if not self._run.pending:
                    self._news += f"\nAlready done: [{step}] {note}".rstrip()
            self._run, self._version = evolve(self._run, event), record.version
        return self._run
