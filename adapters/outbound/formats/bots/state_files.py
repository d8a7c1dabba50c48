"""A bot's state file and execution settings, in the project's folder."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from waypost.adapters.files import write_atomically
from waypost.adapters.outbound.formats.nesting import is_deeper
from waypost.adapters.settings import HOME
from waypost.application.bots.replies import tool_name
from waypost.application.bots.state_file import State, belongs_to
from waypost.domain.core.errors import InvalidInput, LimitExceeded
from waypost.domain.core.limits import Limits
from waypost.domain.workflow.process import Process

STATE_FILES = ("workflow_state.json", "behavior_action_state.json")
LOCK_SECONDS = 5


class ProjectBotFiles:
    def __init__(self, project: Path, limits: Limits) -> None:
        self._project = project
        self._limits = limits

    def read_state(self, bot: Process) -> State | None:
        return self._read(self._state_path(bot))

    def update_state(self, bot: Process, change: Callable[[State], State]) -> None:
        try:
            # if the project has moved, taking the lock would recreate its folder
            self._project.stat()
            with FileLock(self._project / HOME / "bot-state.lock", timeout=LOCK_SECONDS):
                path, old = self._state_path(bot), None
                with suppress(InvalidInput):  # the log is the truth, so a mangled file is replaced
                    old = self._read(path)
                write_atomically(path, json.dumps(change(old or {}), indent=2).encode() + b"\n")
        except OSError as error:
            raise InvalidInput(
                "State file not written", f"It cannot be written: {error}."
            ) from error

    def execution_settings(self) -> dict[str, Any]:
        return self._read(self._project / "execution_settings.json") or {}

    def _state_path(self, bot: Process) -> Path:
        names = sorted(STATE_FILES, key=lambda name: name != bot.state_file)
        own = [self._project / f"{tool_name(bot)}.{name}" for name in names]
        common = [self._project / name for name in names]
        for path in (*own, *common):
            if path.exists() and (path in own or not self._is_anothers(path, bot)):
                return path
        return own[0] if common[0].exists() else common[0]

    def _is_anothers(self, path: Path, bot: Process) -> bool:
        with suppress(InvalidInput):
            return not belongs_to(bot, self._read(path) or {})
        return False

    def _read(self, path: Path) -> dict[str, Any] | None:
        """None if the file is absent or blank."""
        most, deepest = self._limits.definition_bytes, self._limits.nesting
        try:
            if path.stat().st_size > most:
                raise ValueError(LimitExceeded("definition_bytes", most, "Its size").message)
            text = path.read_text("utf-8-sig")
            data = json.loads(text) if text.strip() else None
            if not isinstance(data, dict | None) or is_deeper(data, deepest):
                raise ValueError(f"expected a JSON object at most {deepest} deep")
        except FileNotFoundError:
            return None
        except (OSError, ValueError, RecursionError) as error:
            where = f"{path.name}:{getattr(error, 'lineno', 1)}"
            raise InvalidInput("Unreadable file", f"{where} cannot be read: {error}.") from error
        return data
