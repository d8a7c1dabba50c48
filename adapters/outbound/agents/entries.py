"""A client's entry for the server: a command line that works wherever the client starts it."""

import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from waypost.adapters.outbound.agents.clients import SERVER, Client
from waypost.adapters.outbound.agents.config import Config

Flags = Mapping[str, list[str]]
"""The words of each flag on a command line, by the flag's name."""


def launcher(portable: bool) -> list[str]:
    """Clients started from a desktop lack the shell's PATH, so the default is a full path."""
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
    """A flag that the line had `before` is kept, unless it is given anew or with no words."""
    kept = {**_moved(flags_in(before, command), project), **flags}
    kept.pop("--project", None)
    where = ["--project", project] if project else []
    return [*launch, command, *where, *(word for words in kept.values() for word in words)]


def _moved(flags: Flags, project: str) -> Flags:
    """A bridge inside a project that has moved went with it."""
    old, bridge = value_of("--project", flags), value_of("--bridge", flags)
    if not (old and bridge and Path(project).is_absolute() and Path(bridge).is_relative_to(old)):
        return flags
    return {**flags, "--bridge": ["--bridge", str(project / Path(bridge).relative_to(old))]}


def args_of(entry: Mapping[str, object]) -> Sequence[object]:
    arguments = entry.get("args")
    return arguments if isinstance(arguments, list) else []


def url_of(entry: Mapping[str, object]) -> str:
    return str(entry.get("url") or entry.get("httpUrl") or "")


def register(config: Config, client: Client, project: Path, flags: Flags, portable: bool) -> None:
    """Write the keys that start the server. The entry's other keys, such as `env`, stay."""
    entry = config.table(client.key, SERVER)
    root = client.root if portable else str(project)
    program, *arguments = command_line(launcher(portable), "serve", root, flags, args_of(entry))
    wanted: dict[str, object] = {"type": "stdio"} if client.typed else {}
    wanted |= {"command": program, "args": arguments}
    if client.takes_cwd and (not portable or "cwd" in entry):
        wanted["cwd"] = "." if portable else str(project)
    for key, value in wanted.items():
        config.put([client.key, SERVER, key], value)
