"""Writing exchanges as a routine file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from waypost.adapters.files import replacing
from waypost.adapters.settings import HOME
from waypost.application.routines.ports import SavedStep
from waypost.domain.core.errors import Refused
from waypost.domain.routine.protocol import word_of


class RoutineWriter:
    def __init__(self, definitions: Sequence[str]) -> None:
        self._paths = [Path(path) for path in definitions]

    def write(
        self, name: str, description: str, steps: Sequence[SavedStep], over: str | None
    ) -> str:
        from ruamel.yaml import YAML

        path = Path(over) if over else self._folder() / f"{name}.yml"
        if path.suffix.lower() == ".json" or (not over and path.exists()):
            raise Refused("Name taken", f"{path} is in the way. Choose another name.")
        routine: dict[str, Any] = {"name": name, "description": description}
        routine["steps"] = [_step(n, step) for n, step in enumerate(steps, 1)]
        yaml = YAML()
        yaml.width = 1_000_000
        yaml.indent(sequence=4, offset=2)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                yaml.dump(_given(routine), draft)
        except OSError as error:
            raise Refused("Not saved", f"{path} cannot be written: {error.strerror}.") from error
        return str(path)

    def _folder(self) -> Path:
        for path in self._paths:
            if path.is_dir() or (path.parent.name == HOME and not path.exists()):
                return path
        raise Refused("Not saved", "No --definitions path is a folder to save the routine in.")


def _step(number: int, step: SavedStep) -> dict[str, Any]:
    word, _, args = step.line.partition(" ")
    command: dict[str, Any] = {"action": word, "args": args}
    if word_of(word) == "WAIT" or not word.isprintable() or args != args.strip():
        command = {"mcp_tool": "send_command", "args": {"command": step.line}}
    checks = {"await_condition": step.condition, "timeout_ms": step.timeout_ms}
    return _given({"id": number, **command, **checks, "on_failure": "abort"})


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}
