"""The state file in which other tools track a bot. It is imported once, then kept up to date."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Protocol

import msgspec

from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import ActionClosed
from waypost.domain.core.record import Record
from waypost.domain.workflow.commands import Adopt
from waypost.domain.workflow.process import Process, unnumbered
from waypost.domain.workflow.state import Workflow

State = dict[str, Any]


class BotFiles(Protocol):
    """A bot's files in the project. One that cannot be read or written raises `InvalidInput`."""

    def read_state(self, bot: Process) -> State | None: ...

    def update_state(self, bot: Process, change: Callable[[State], State]) -> None:
        """Rewrite the state file atomically, calling `change` under a lock."""

    def execution_settings(self) -> dict[str, Any]: ...


def adoption(bot: Process, state: State) -> Adopt:
    """Build the `Adopt` command, from `current_action` or else the action after the last one
    done."""
    done: dict[str, str] = {}
    following = None
    for entry in _history(state):
        if step := _step_in(state, bot, _action_of(entry)):
            when = entry.get("timestamp") if isinstance(entry, dict) else None
            done.setdefault(step, when if isinstance(when, str) else "")
            following = bot.name_at(bot.positions[step] + 1)
    action = str(state.get("current_action") or state.get("current_action_name"))
    current = _step_in(state, bot, action) or following
    if current is None:
        raise InvalidInput("Unknown action", f"The state file names no action of '{bot.name}'.")
    return Adopt(tuple(done), current, {step: when for step, when in done.items() if when})


def projected(old: State, run: Workflow, records: Iterable[Record], now: datetime) -> State:
    """Return the file's new content, keeping unknown keys and other bots' history."""
    bot = run.definition
    done: dict[str, str] = {}
    adopted: dict[str, str] = {}
    for record in records:
        if record.version == 1:
            adopted = msgspec.json.decode(record.call).get("times", {})
        if isinstance(closed := record.event, ActionClosed) and closed.result == "passed":
            done.setdefault(closed.step, adopted.get(closed.step) or record.at.isoformat())
    others = [entry for entry in _history(old) if not _step_in(old, bot, _action_of(entry))]
    ours = [{"action_state": f"{bot.name}.{step}", "timestamp": at} for step, at in done.items()]
    step = bot.steps[min(run.position, len(bot.steps) - 1)]
    older_form = {"current_behavior_name": step.stage, "current_action_name": step.bare_name}
    return (
        old
        | {key: name for key, name in older_form.items() if key in old}
        | {
            "current_behavior": f"{bot.name}.{step.stage}",
            "current_action": f"{bot.name}.{step.name}",
            "completed_actions": others + ours,
            "timestamp": now.isoformat(),
        }
    )


def belongs_to(bot: Process, state: State) -> bool:
    """Whether a state file is this bot's. One that names no bot belongs to any."""
    for key, dots in (("current_behavior", 1), ("current_action", 2)):
        if str(state.get(key)).count(".") >= dots:
            return str(state[key]).startswith(f"{bot.name}.")
    named = [name for name in map(_action_of, _history(state)) if name.count(".") >= 2]
    return not named or named[-1].startswith(f"{bot.name}.")


def waived(bot: Process, settings: dict[str, Any]) -> tuple[str, ...]:
    """The steps that `execution_settings.json` skips, one by one or by behavior."""
    skips = [key for key, value in settings.items() if str(value).lower() == "skip"]
    prefix = f"{bot.name}._behavior."
    stages = {unnumbered(key.removeprefix(prefix)) for key in skips if key.startswith(prefix)}
    steps = {plain_name(bot.name, key) for key in skips}
    return tuple(step.name for step in bot.steps if step.name in steps or step.stage in stages)


def plain_name(bot: str, name: str) -> str:
    """`story_bot.1_shape.2_build` is `shape.build`."""
    return ".".join(map(unnumbered, name.removeprefix(f"{bot}.").split(".")))


def _history(state: State) -> list[Any]:
    entries = state.get("completed_actions")
    return entries if isinstance(entries, list) else []


def _action_of(entry: object) -> str:
    return str(entry.get("action_state") if isinstance(entry, dict) else entry)


def _step_in(state: State, bot: Process, name: str) -> str | None:
    """Resolve a name in a state file to a step. A bare action belongs to the current behavior."""
    behavior = state.get("current_behavior") or state.get("current_behavior_name")
    step = plain_name(bot.name, name if "." in name else f"{behavior}.{name}")
    return step if step in bot.positions else None
