"""What a coding agent's hook reports. These commands are the same for every kind of run.

A hook does not load the run, so its events follow from the command and little else.
"""

from waypost.domain.core.events import (
    ActionClosed,
    Event,
    RunFinished,
    RunReopened,
    SessionJoined,
    ToolObserved,
)
from waypost.domain.core.run import Command
from waypost.domain.core.vocabulary import Result

EVERYDAY = "everyday"
"""The definition under which work outside any process is recorded."""


class Join(Command, frozen=True, tag="join"):
    session: str
    instance: str = ""
    subagent: str = ""


class ToolUse(Command, frozen=True, tag="tool_use"):
    tool: str
    failed: bool = False
    duration_ms: float | None = None
    detail: str = ""
    subagent: str = ""


def join(command: Join) -> list[Event]:
    return [SessionJoined(command.session, command.instance, command.subagent)]


def during_step(step: str, instance: str, use: ToolUse) -> list[Event]:
    return [
        ToolObserved(step, use.tool, use.failed, use.detail, "" if instance == step else instance)
    ]


def everyday_step(use: ToolUse, after: tuple[str, ...] | None) -> list[Event]:
    """Return the events that record a tool call as a step of its own.

    `after` is the run's last steps, or None for a new run. No event marks the end of a session, so
    the run finishes after each step and is reopened for the next. It therefore never appears among
    the open runs, which agents are told to continue.
    """
    result: Result = "failed" if use.failed else "passed"
    step = ActionClosed(
        use.tool, result, "observed", use.detail, duration_ms=use.duration_ms, tool=use.tool
    )
    reopening = [] if after is None else [RunReopened(EVERYDAY, after)]
    return [*reopening, step, RunFinished(None)]
