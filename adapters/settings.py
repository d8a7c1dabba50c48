"""Settings, in order of precedence: flags, `WAYPOST_*` variables, `.waypost/config.toml`."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.limits import Limits
from waypost.domain.core.vocabulary import Mode

HOME = ".waypost"
_PATHS = ("store", "definitions", "bridge")


CommandLine = Annotated[tuple[str, ...], Meta(min_length=1)]


class AgentEntry(Struct, frozen=True, forbid_unknown_fields=True):
    """How to reach an agent. With neither `command` nor `acp`, it is a built-in one."""

    command: CommandLine | None = None
    acp: CommandLine | None = None
    base: str = ""
    """The built-in agent to use, if it differs from the entry's name."""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    model: str = ""
    """The model whose prices apply to the agent's tokens, if the agent reports no cost."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.command, self.acp, self.base))) > 1:
            raise ValueError("an agent takes only one of command, acp and base")


class WorktreeSettings(Struct, frozen=True, forbid_unknown_fields=True):
    copy: tuple[str, ...] = ()
    setup: str = ""


_TABLES: dict[str, type[Struct]] = {
    "limits": Limits,
    "agents": AgentEntry,
    "worktree": WorktreeSettings,
}


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """A project's settings. Paths are absolute here, and relative to the project in the file."""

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
    share_worktrees: bool = False
    hook_details: bool = False
    notify: tuple[str, ...] = ()
    notify_on: tuple[Literal["waiting", "failed", "finished"], ...] = ("waiting",)
    console_url: str = ""
    agent: str = ""
    permissions: Literal["read", "edit", "run"] = "run"
    agents: dict[str, AgentEntry] = {}
    worktree: WorktreeSettings = WorktreeSettings()
    shell_commands: dict[str, tuple[str, ...]] = {}
    limits: Limits = Limits()

    @property
    def home(self) -> Path:
        return Path(self.project, HOME)

    @property
    def starts_a_project(self) -> bool:
        """Whether making the store would make `.waypost/`, which marks a folder as a project."""
        return not self.home.is_dir() and Path(self.store).is_relative_to(self.home)


VARIABLES = {
    f"WAYPOST_{name.upper()}": name
    for name in Settings.__struct_fields__
    if name not in (*_TABLES, "shell_commands")
}


def load_settings(default_project: Path | None = None, /, **flags: object) -> Settings:
    """Merge the flags, variables and config file. A None, False or empty flag counts as unset."""
    given = _environment() | {name: value for name, value in flags.items() if value}
    _refuse_variables(given)
    project = _project(given.pop("project", None), default_project)
    configured = _config(project)
    _refuse_variables(configured, project)
    defaults = {"store": f"{HOME}/events.db", "definitions": [f"{HOME}/definitions"]}
    values = _anchored(defaults | configured, project) | _anchored(given, Path.cwd())
    values["actor"] = values.get("actor") or _login_name()
    _check_agents(values.get("agents"), project / HOME / "config.toml")
    try:
        settings = msgspec.convert(values | {"project": str(project)}, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(str(error), project / HOME / "config.toml", given) from error
    if settings.share_worktrees and "store" not in given:
        from waypost.adapters.outbound.git.main_worktree import in_main_worktree

        return replace(settings, store=in_main_worktree(settings.store, project))
    return settings


def configured_definitions(project: Path) -> tuple[str, ...]:
    """Return the definition paths in the project's config file, ignoring flags and variables."""
    values = {"definitions": [f"{HOME}/definitions"]} | _config(project)
    return tuple(map(str, _anchored(values, project)["definitions"]))


def find_project(start: Path, within_repository: bool = False) -> Path:
    """The nearest folder upward with `.waypost/`, else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / HOME).is_dir():
            return folder
        if within_repository and (folder / ".git").exists():
            break
    return start


def _project(given: object, default: Path | None) -> Path:
    if given:
        return _existing(given, "The project folder")
    if default:
        return default
    start = os.environ.get("CLAUDE_PROJECT_DIR") or "."
    _refuse_variable("CLAUDE_PROJECT_DIR", start)
    return find_project(_existing(start, "CLAUDE_PROJECT_DIR's folder"))


def _existing(given: object, what: str) -> Path:
    folder = Path(_from_home(str(given))).resolve()
    if not folder.is_dir():
        raise InvalidInput("No such project", f"{what} {folder} does not exist.")
    return folder


def _refuse_variables(values: dict[str, Any], base: Path = Path()) -> None:
    for name in (*_PATHS, "project"):
        value = values.get(name)
        for path in value if isinstance(value, list | tuple) else [value]:
            _refuse_variable(f"The {name} setting", str(path), base)


def _refuse_variable(what: str, path: str, base: Path = Path()) -> None:
    """Refuse a path with an unexpanded variable. An existing folder named `$x` or `%x%` is
    allowed."""
    leading = path.startswith(("$", "%")) and re.match(r"(\$\w+|%\w+%)(?=[/\\]|$)", path)
    literal = leading[0] if leading and not (base / leading[0]).exists() else ""
    if literal := "${…}" if "${" in path else literal:
        message = f"{what} holds a literal '{literal}' that nothing expanded. Give a real path."
        raise InvalidInput("Unexpanded variable", message)


def _from_home(path: str | Path) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 - pathlib's raises on an unknown ~name


def _environment() -> dict[str, Any]:
    found: dict[str, Any] = {}
    for variable, name in VARIABLES.items():
        if value := os.environ.get(variable):
            many = name in ("definitions", "handlers")
            found[name] = value.split(os.pathsep) if many else value
            if name in ("notify", "notify_on"):
                found[name] = value.split()
    return found


def _config(project: Path) -> dict[str, Any]:
    path = project / HOME / "config.toml"
    if not path.is_file():
        return {}
    import tomllib

    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InvalidInput("Invalid settings", f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"{path}:{line}: The file is not UTF-8 text. Save it as UTF-8."
        raise InvalidInput("Invalid settings", message) from error
    try:
        config = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        from waypost.adapters.outbound.formats.lookalikes import toml_advice

        message = f"{path}: {error}.{toml_advice(text, error)}"
        raise InvalidInput("Invalid settings", message) from error
    return _underscored(config)


def _underscored(table: dict[str, Any]) -> dict[str, Any]:
    """Replace hyphens in keys with underscores, so that a key can be spelt like its flag."""
    return {
        key.replace("-", "_"): _underscored(value)
        if key == "limits" and type(value) is dict
        else value
        for key, value in table.items()
    }


def _anchored(values: dict[str, Any], base: Path) -> dict[str, Any]:
    def absolute(path: object) -> object:
        if not isinstance(path, str | Path) or "://" in str(path):
            return path
        return os.path.normpath(base / _from_home(path))

    anchored = dict(values)
    for name in ("definitions", "handlers", "notify", "notify_on"):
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


def _check_agents(agents: object, config: Path) -> None:
    """Validate each agent's entry separately, since msgspec's errors do not name a dict's key."""
    for name, entry in agents.items() if isinstance(agents, dict) else ():
        try:
            msgspec.convert(entry, AgentEntry, strict=False)
        except msgspec.ValidationError as error:
            problem = str(error).replace("`$.", f"`$.agents.{name}.")
            problem += "" if "`$." in problem else f" - at `$.agents.{name}`"
            raise _invalid(problem, config, {}, f"agents.{name}") from error


def _invalid(problem: str, config: Path, given: dict[str, Any], table: str = "") -> InvalidInput:
    """Turn msgspec's message into an error that says where the bad value came from."""
    from difflib import get_close_matches

    if unknown := re.search(r"unknown field `(.*?)`", problem, re.DOTALL):
        key = unknown[1]
        names = next((s for t, s in _TABLES.items() if f"$.{t}" in problem), Settings)
        close = get_close_matches(key.lower(), names.__struct_fields__, n=1)
        problem = f"there is no setting '{key}'" + (
            f"; the nearest is '{close[0]}'" if close else ""
        )
    else:
        key = re.findall(r"(\w+)(?:\[\d+\])?`", problem)[-1]
    if key == "mode" and not unknown:
        problem = f"mode must be one of {', '.join(Mode)}"
    if key == "permissions" and not unknown:
        problem = "permissions must be one of read, edit, run"
    if key == "notify_on" and not unknown:
        problem = "notify_on takes any of waiting, failed, finished"
    if key in given or not config.is_file():
        return InvalidInput("Invalid settings", f"The {key} setting is wrong: {problem}.")
    lines = config.read_text("utf-8-sig").replace("-", "_").splitlines()
    names_it = re.compile(rf"""[\s\["']*(limits\.)?{re.escape(key)}\b""").match
    top = next((n for n, text in enumerate(lines, 1) if table.replace("-", "_") in text), 1)
    line = next((n for n, text in enumerate(lines[top - 1 :], top) if names_it(text)), top)
    return InvalidInput("Invalid settings", f"{config}:{line}: {problem}.")
