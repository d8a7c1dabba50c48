"""Settings: flags, then `WAYPOST_*` variables, then `.waypost/config.toml`."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from waypost.domain.errors import InvalidInput
from waypost.domain.limits import Limits
from waypost.domain.vocabulary import Mode

HOME = ".waypost"
_PATHS = ("store", "definitions", "bridge")


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Paths are absolute. In the config file they are relative to the project."""

    project: str
    store: str
    definitions: tuple[str, ...]
    actor: str
    mode: Mode | None = None
    expand_bot_tools: bool = False
    allow_verify: bool = False
    elicit_approvals: bool = False
    handlers: tuple[str, ...] = ()
    bridge: str | None = None
    bridge_command_file: str = "manny_command.txt"
    bridge_response_file: str = "manny_response.json"
    bridge_state_file: str = "manny_state.json"
    bridge_request_ids: bool = False
    limits: Limits = Limits()

    @property
    def home(self) -> Path:
        return Path(self.project, HOME)


def load_settings(**flags: object) -> Settings:
    """A flag that is None, False or empty was not given."""
    given = _environment() | {name: value for name, value in flags.items() if value}
    for name, value in given.items():
        if name in (*_PATHS, "project") and "${" in str(value):
            raise InvalidInput(
                "Unexpanded variable",
                f"The {name} setting holds a literal '${{…}}' that the client did not expand. "
                "Give a real path.",
            )
    project = _project(given.pop("project", None))
    configured = _config(project)
    defaults = {"store": f"{HOME}/events.db", "definitions": [f"{HOME}/definitions"]}
    values = _anchored(defaults | configured, project) | _anchored(given, Path.cwd())
    values["actor"] = values.get("actor") or _login_name()
    try:
        return msgspec.convert(values | {"project": str(project)}, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(str(error), project / HOME / "config.toml", given) from error


def _project(given: object) -> Path:
    if given:
        project = Path(str(given)).expanduser().resolve()
        if not project.is_dir():
            raise InvalidInput("No such project", f"The project folder {project} does not exist.")
        return project
    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd()).resolve()
    return next((folder for folder in (start, *start.parents) if (folder / HOME).is_dir()), start)


def _environment() -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in Settings.__struct_fields__:
        if name != "limits" and (value := os.environ.get(f"WAYPOST_{name.upper()}")):
            many = name in ("definitions", "handlers")
            found[name] = value.split(os.pathsep) if many else value
    return found


def _config(project: Path) -> dict[str, Any]:
    path = project / HOME / "config.toml"
    if not path.is_file():
        return {}
    import tomllib

    try:
        config = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InvalidInput("Invalid settings", f"{path}: {error}") from error
    return {key.replace("-", "_"): value for key, value in config.items()}


def _anchored(values: dict[str, Any], base: Path) -> dict[str, Any]:
    def absolute(path: object) -> object:
        if not isinstance(path, str | Path) or "://" in str(path):
            return path
        return os.path.normpath(base / Path(path).expanduser())

    anchored = dict(values)
    for name in ("definitions", "handlers"):
        if isinstance(anchored.get(name), str | Path):
            anchored[name] = [anchored[name]]
    if isinstance(mode := anchored.get("mode"), str):
        anchored["mode"] = mode.lower()
    for name in anchored.keys() & _PATHS:
        value = anchored[name]
        many = isinstance(value, list | tuple)
        anchored[name] = [absolute(path) for path in value] if many else absolute(value)
    return anchored


def _login_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


def _invalid(problem: str, config: Path, given: dict[str, Any]) -> InvalidInput:
    """msgspec's message ends by naming the key, which tells where the value came from."""
    key = re.findall(r"(\w+)(?:\[\d+\])?`", problem)[-1]
    if key == "mode":
        problem = f"mode must be one of {', '.join(Mode)}"
    elif "unknown field" in problem:
        key = re.findall(r"`(\w+)`", problem)[0]
    if key in given or not config.is_file():
        return InvalidInput("Invalid settings", f"The {key} setting is wrong: {problem}.")
    lines = config.read_text("utf-8-sig").replace("-", "_").splitlines()
    line = next((n for n, text in enumerate(lines, 1) if text.strip().startswith(key)), 1)
    return InvalidInput("Invalid settings", f"{config}:{line}: {problem}.")
