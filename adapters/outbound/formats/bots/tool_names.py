"""Bots whose tools have names that some clients would hide or refuse."""

from waypost.adapters.outbound.formats.document import Document
from waypost.application.bots.replies import tool_name
from waypost.domain.workflow.process import Process

MAX_TOOL_NAME = 50
"""Claude Code takes 64 characters with its `mcp__waypost__`, and Cursor 59 with `waypost`."""


def warn_of_long_names(bot: Process, document: Document) -> None:
    """Warn of long tool names. Actions' tools are exempt: they are optional and unlisted by
    default."""
    closing = tool_name(bot, "close_current_action")
    if len(closing) > MAX_TOOL_NAME:
        document.warn(_too_long(closing, "the bot's name"), "name")
    for stage in bot.stages:
        name = tool_name(bot, stage.name, "tool")
        if len(name) > MAX_TOOL_NAME:
            document.warn(_too_long(name, "the bot's or the behavior's name"), "behaviors")


def _too_long(name: str, what: str) -> str:
    return (
        f"The tool '{name}' has a name of {len(name)} characters. Past {MAX_TOOL_NAME}, some "
        f"clients hide or refuse a tool. Shorten {what} by {len(name) - MAX_TOOL_NAME}."
    )
