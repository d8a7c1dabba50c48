"""A client's entry for the server: a command line that works wherever the client starts it."""

import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from waypost.adapters.outbound.agents.clients import SERVER, Client, Setting
from waypost.adapters.outbound.agents.config import Config
from waypost.adapters.settings import VARIABLES

Flags = Mapping[str, list[str]]
"""The words of each flag on a command line, by the flag's name."""


def launcher(portable: bool) -> list[str]:
    """The command that starts waypost. It is a full path, as desktop clients lack the PATH."""
    if portable:
        return ["waypost"]
    script = shutil.which("waypost", path=sysconfig.get_path("scripts"))
    # -P keeps a module in the client's working folder from shadowing one that waypost imports.
    return [script] if script else [sys.executable, "-P", "-m", "waypost"]


def as_flags(settings: Mapping[str, object]) -> Flags:
    flags = {}
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        values = value if isinstance(value, tuple) else [value]
        flags[flag] = [flag] if value is True else [w for v in values for w in (flag, str(v))]
    return flags


def flags_in(arguments: Sequence[object], command: str) -> dict[str, list[str]]:
    """The flags that follow a command's name."""
    words = [str(word) for word in arguments]
    flags: dict[str, list[str]] = {}
    current: list[str] = []
    for word in words[words.index(command) + 1 :] if command in words else []:
        if word.startswith("--"):
            current = flags.setdefault(word.partition("=")[0], [])
        current.append(word)
    return flags


def value_of(flag: str, flags: Flags) -> str | None:
    return flags[flag][-1].removeprefix(f"{flag}=") if flag in flags else None


def command_line(
    launch: list[str], command: str, project: str, flags: Flags, before: Sequence[object]
) -> list[str]:
    """Build a command line. Old flags in `before` are kept, unless `flags` replaces or empties
    them."""
    kept = {**_moved(flags_in(before, command), project), **flags}
    kept.pop("--project", None)
    where = ["--project", project] if project else []
    return [*launch, command, *where, *(word for words in kept.values() for word in words)]


def _moved(flags: Flags, project: str) -> Flags:
    """If the project has moved, update a `--bridge` path that was inside it."""
    old, bridge = value_of("--project", flags), value_of("--bridge", flags)
    if not (old and bridge and Path(project).is_absolute() and Path(bridge).is_relative_to(old)):
        return flags
    return {**flags, "--bridge": ["--bridge", str(project / Path(bridge).relative_to(old))]}


def args_of(entry: Mapping[str, object]) -> Sequence[object]:
    command, arguments = entry.get("command"), entry.get("args")
    if isinstance(command, list):
        return command[1:]
    return arguments if isinstance(arguments, list) else []


def program_of(entry: Mapping[str, object]) -> object:
    command = entry.get("command", "")
    return command[0] if isinstance(command, list) and command else command


def url_of(entry: Mapping[str, object]) -> str:
    return str(entry.get("url") or entry.get("httpUrl") or "")


def register(
    config: Config, client: Client, project: Path, flags: Flags, portable: bool
) -> list[Setting]:
    """Write the keys that start the server, and return the settings that were added with them.

    The entry's other keys, such as `env`, are kept.
    """
    entry = config.table(client.key, SERVER)
    root = client.root if portable else str(project)
    line = command_line(launcher(portable), "serve", root, flags, args_of(entry))
    wanted: dict[str, object] = {"type": client.transport} if client.transport else {}
    wanted |= {"command": line[0], "args": line[1:]} if client.takes_args else {"command": line}
    if client.takes_cwd and (not portable or "cwd" in entry):
        wanted["cwd"] = "." if portable else str(project)
    added = [setting for setting in _settings(client) if setting.key not in entry]
    for key, value in (wanted | {setting.key: setting.value for setting in added}).items():
        config.put([client.key, SERVER, key], value)
    return added


def _settings(client: Client) -> Iterator[Setting]:
    yield from client.needs
    if client.startup_key:
        yield Setting(client.startup_key, 60, "gives the server a minute to start")
    if limit := client.call_limit:
        yield Setting(limit.key, 3_600 * limit.per_second, "lets a check run for up to an hour")
    if not client.inherits_variables:
        effect = "passes your WAYPOST_ variables and PGPASSWORD on to the server"
        yield Setting("env_vars", [*VARIABLES, "PGPASSWORD"], effect)
