"""Each bot's tools. They are named after the bot, its behaviors and their actions."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp.tool import Arguments, Call, Present, RequestId, Tool, Toolset
from waypost.application.bots.replies import tool_name
from waypost.domain.core.vocabulary import Result
from waypost.domain.workflow.process import Process

Parameters = Annotated[dict[str, Any], Field(description="Optional: confirm, new_run, task.")]


class ActionArguments(Arguments):
    parameters: Parameters = {}
    request_id: RequestId = None


class BehaviorArguments(ActionArguments):
    action: str = ""


class CloseArguments(Arguments):
    parameters: dict[str, Any] = {}
    action: str = Field(default="", description="The action you mean. Makes a retry harmless.")
    note: str = Field(default="", description="What was done or decided.")
    result: Result = "passed"
    request_id: RequestId = None


def toolset(app: App, present: Present) -> Toolset | None:
    bots = [bot for bot in present.of("bot") if isinstance(bot, Process)]
    if not bots:
        return None
    return Toolset(
        [tool for bot in bots for tool in _tools(bot, app.settings.expand_bot_tools)],
        "For a bot's work call <bot>_tool, follow its instructions, and call "
        "<bot>_close_current_action only after the person has reviewed the work.",
        bots,
    )


def _tools(bot: Process, expand: bool) -> Iterator[Tool[Any]]:
    def close(call: Call, given: CloseArguments) -> object:
        return call.app.bots.close_current_action(
            bot.name, given.action, given.note, given.result, given.request_id
        )

    def fetching(name: str, about: str, behavior: str = "", action: str = "") -> Tool[Any]:
        def fetch(call: Call, given: ActionArguments) -> object:
            chosen = given.action if isinstance(given, BehaviorArguments) else action
            return call.app.bots.action(
                bot.name, behavior, chosen, given.parameters, given.request_id
            )

        arguments = BehaviorArguments if behavior and not action else ActionArguments
        return Tool(name, about.strip()[:400], arguments, fetch, listed=expand or not action)

    yield fetching(
        tool_name(bot, "tool"),
        f"Get the instructions for {bot.name}'s current action. {bot.description}",
    )
    yield Tool(
        tool_name(bot, "close_current_action"),
        f"Close {bot.name}'s current action and move on, once the person has reviewed the work.",
        CloseArguments,
        close,
    )
    for stage in bot.stages:
        steps = [step for step in (*bot.steps, *bot.asides) if step.stage == stage.name]
        actions = ", ".join(step.bare_name for step in steps)
        about = f"Go to the behavior '{stage.name}' ({actions}). {stage.description}"
        yield fetching(tool_name(bot, stage.name, "tool"), about, stage.name)
        for step in steps:
            about = (
                f"Go to the action '{step.bare_name}' of '{stage.name}' and get its instructions."
            )
            yield fetching(
                tool_name(bot, stage.name, step.bare_name), about, stage.name, step.bare_name
            )
