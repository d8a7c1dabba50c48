"""The checks of `waypost doctor` on clients. They run the commands that the configs hold."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from waypost.adapters.inbound.setup.check import Check
from waypost.adapters.outbound.agents import hooks
from waypost.adapters.outbound.agents.clients import CLIENTS, SERVER
from waypost.adapters.outbound.agents.config import Config, read_text
from waypost.adapters.outbound.agents.entries import Flags, flags_in, url_of, value_of
from waypost.adapters.settings import Settings
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import InvalidInput
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import RunCommand

_SHOULD_BE_DENIED = {
    "session_id": "doctor",
    "hook_event_name": "PreToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "waypost approve RUN"},
}


def check_clients(
    settings: Settings, definitions: Sequence[Definition], asked: Sequence[str]
) -> Iterator[Check]:
    seen = False
    for name in asked or CLIENTS:
        client, path = CLIENTS[name], Path(settings.project, CLIENTS[name].file)
        try:
            written = Config(path, read_text(path)).table(client.key, SERVER)
        except InvalidInput as error:
            seen = True
            yield Check("error", client.title, error.message, "Correct the file.")
            continue
        if written:
            seen = True
            yield from _client(name, written, settings, definitions)
        elif asked:
            yield Check("error", client.title, f"{client.file} has no waypost.", _init(name))
    if not seen and not asked:
        message = "No client's config in this project names waypost."
        yield Check("warning", "Clients", message, _init("|".join(CLIENTS)))


def check_hooks(project: Path) -> Iterator[Check]:
    path, fix = project / hooks.FILE, "Run `waypost init --hooks`."
    try:
        config = Config(path, read_text(path))
        installed = hooks.installed(config)
        lines = {line: hooks.words(line, config) for line in installed.values()}
    except InvalidInput as error:
        yield Check("error", "Hooks", error.message, "Correct the file.")
        return
    if installed and (missing := [event for event in hooks.MATCHERS if event not in installed]):
        yield Check("warning", "Hooks", f"There is none for {', '.join(missing)}.", fix)
    for line, words in lines.items():
        fault = _elsewhere(flags_in(words, "hook"), project) or _hook_fault(line, project)
        if fault:
            yield Check("error", "Hooks", fault, fix)
        else:
            yield Check("ok", "Hooks", "The hook runs and denies an agent's `waypost approve`.")


def _client(
    name: str, written: dict[str, Any], settings: Settings, definitions: Sequence[Definition]
) -> Iterator[Check]:
    from waypost.adapters.outbound.agents.probe import (  # the SDK is slow
        Unreachable,
        expanded,
        tools_of,
    )

    client, project = CLIENTS[name], Path(settings.project)
    fix = _init(name)
    if url_of(written):
        fix = f"Start `waypost serve --http`, and check the entry and its token in {client.file}."
    try:
        entry = expanded(written, client, project)
        flags = flags_in(entry.args, "serve")
        rooted = entry.url or "--project" in flags or "WAYPOST_PROJECT" in entry.env
        if name == "cursor" and not rooted:
            raise Unreachable("The entry names no project, and Cursor may start it in your home.")
        if fault := _elsewhere(flags, project):
            raise Unreachable(fault)
        if not entry.url:
            fix += f" That keeps the entry's flags and `env`, so correct those in {client.file}."
        tools = tools_of(entry, client, project)
        if "get_status" not in tools:
            raise Unreachable("The entry reaches a server that is not waypost.")
    except Unreachable as why:
        yield Check("error", client.title, f"{client.file}: {why}", fix)
        return
    yield Check("ok", client.title, f"The server answers with {len(tools)} tools.")
    store = value_of("--store", flags) or entry.env.get("WAYPOST_STORE")
    if store and not _is_the_store(store, settings):
        lost = "It has a store of its own, so `waypost runs` and `approve` will not see its runs."
        fix = f"Move that setting from {client.file} to `store` in .waypost/config.toml."
        yield Check("warning", client.title, lost, fix)
    for flag, lost in [] if entry.url else _needs(settings, definitions):
        variable = "WAYPOST_" + flag.split()[0].removeprefix("--").replace("-", "_").upper()
        if flag.split()[0] not in flags and variable not in entry.env:
            yield Check("warning", client.title, lost, _init(f"{name} {flag}"))


def _needs(settings: Settings, definitions: Sequence[Definition]) -> Iterator[tuple[str, str]]:
    """The flags that these definitions need and the config lacks, with what is lost."""
    steps = [n.step for d in definitions if isinstance(d, Process) for n in d.nodes.values()]
    if not settings.allow_verify and any(isinstance(step.action, RunCommand) for step in steps):
        yield "--allow-verify", "Steps with a `run` will wait, and no `verify` command will run."
    elif not settings.allow_verify and any(step.verify and step.verify.command for step in steps):
        yield "--allow-verify", "Steps with a `verify` command will close unverified."
    if not settings.bridge and any(d.kind == "routine" for d in definitions):
        yield "--bridge DIR", "Routines have no tools without a bridge."


def _is_the_store(named: str, settings: Settings) -> bool:
    path = Path(settings.project) / Path(named).expanduser()
    return named == settings.store or path.resolve() == Path(settings.store).resolve()


def _elsewhere(flags: Flags, project: Path) -> str | None:
    """A moved or copied project keeps the old path, and would write to the old store."""
    named = value_of("--project", flags)
    if named and "$" not in named and (project / Path(named).expanduser()).resolve() != project:
        return f"It names another project, {named}."
    return None


def _hook_fault(line: str, project: Path) -> str | None:
    shell = shutil.which("sh") or shutil.which("bash")
    if shell is None:
        return "There is no POSIX shell on PATH to run hooks with. On Windows, install Git Bash."
    try:
        done = subprocess.run(
            [shell, "-c", line],
            input=json.dumps(_SHOULD_BE_DENIED),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=project,
            env=os.environ | {"CLAUDE_PROJECT_DIR": str(project)},
            timeout=hooks.TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"`{line}` did not answer in {hooks.TIMEOUT_SECONDS} seconds."
    if '"deny"' in done.stdout:
        return None
    return f"`{line}` lets an agent's `waypost approve` through. {done.stderr[-400:]}".strip()


def _init(arguments: str) -> str:
    return f"Run `waypost init --client {arguments}`."
