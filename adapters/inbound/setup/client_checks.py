"""The checks of `waypost doctor` on clients. They run the commands that the configs hold."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from waypost.adapters.inbound.setup.check import Check
from waypost.adapters.outbound.agents.clients import CLIENTS, SERVER
from waypost.adapters.outbound.agents.config import Config, read_text
from waypost.adapters.outbound.agents.entries import Flags, flags_in, url_of, value_of
from waypost.adapters.outbound.agents.trust import TRUSTS
from waypost.adapters.settings import VARIABLES, Settings
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import InvalidInput
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import RunCommand, Step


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
            yield from _trust(name, Path(settings.project))
            yield from _entry_settings(name, written, settings, definitions)
        elif asked:
            yield Check("error", client.title, f"{client.file} has no waypost.", _init(name))
    if not seen and not asked:
        message = "No client's config in this project names waypost."
        yield Check("warning", "Clients", message, _init("|".join(CLIENTS)))


def _client(
    name: str, written: dict[str, Any], settings: Settings, definitions: Sequence[Definition]
) -> Iterator[Check]:
    # imported late, since the SDK is slow to import
    from waypost.adapters.outbound.agents.probe import (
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
        if fault := elsewhere(flags, project):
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


def _trust(name: str, project: Path) -> Iterator[Check]:
    client = CLIENTS[name]
    try:
        if name not in TRUSTS:
            yield Check(
                "unchecked", client.title, "Whether it has taken up the entry.", client.first_use
            )
        elif not TRUSTS[name](project):
            message = f"It does not trust this folder, so it will not read {client.file}."
            yield Check("warning", client.title, message, client.first_use)
    except InvalidInput as error:
        yield Check("unchecked", client.title, f"Whether it trusts this folder. {error.message}")


def _entry_settings(
    name: str, written: dict[str, Any], settings: Settings, definitions: Sequence[Definition]
) -> Iterator[Check]:
    client = CLIENTS[name]
    for need in client.needs:
        if written.get(need.key) != need.value:
            value = json.dumps(need.value)
            fix = f"Set `{need.key}` to {value} in {client.file}. That {need.effect}."
            yield Check("warning", client.title, "A headless run may get no waypost tools.", fix)
    passed = f"{written.get('env_vars')} {written.get('env')}"
    lost = [each for each in VARIABLES if each in os.environ and repr(each) not in passed]
    if lost and not (client.inherits_variables or url_of(written)):
        fix = f"Add them to `env_vars` in {client.file}."
        yield Check("warning", client.title, f"It will not pass on {', '.join(lost)}.", fix)
    has_command = any(step.verify and step.verify.command for step in _steps(definitions))
    longest = settings.limits.verify_seconds * has_command
    if limit := client.call_limit:
        given = written.get(limit.key)
        waits = (
            given / limit.per_second if isinstance(given, int | float) else limit.default_seconds
        )
        if waits < longest:
            message = f"It waits {waits:g} seconds for a tool, and a check may take {longest:g}."
            yield Check("warning", client.title, message, f"Raise `{limit.key}` in {client.file}.")
    elif longest:
        message = f"Whether it waits the {longest:g} seconds that a check may take."
        yield Check("unchecked", client.title, message)


def _steps(definitions: Sequence[Definition]) -> list[Step]:
    return [n.step for d in definitions if isinstance(d, Process) for n in d.nodes.values()]


def _needs(settings: Settings, definitions: Sequence[Definition]) -> Iterator[tuple[str, str]]:
    """Yield each flag that the definitions need and the config lacks, with the consequence."""
    steps = _steps(definitions)
    if not settings.allow_verify and any(isinstance(step.action, RunCommand) for step in steps):
        yield "--allow-verify", "Steps with a `run` will wait, and no `verify` command will run."
    elif not settings.allow_verify and any(step.verify and step.verify.command for step in steps):
        yield "--allow-verify", "Steps with a `verify` command will close unverified."
    if not settings.bridge and any(d.kind == "routine" for d in definitions):
        yield "--bridge DIR", "Routines have no tools without a bridge."


def _is_the_store(named: str, settings: Settings) -> bool:
    path = Path(settings.project) / Path(named).expanduser()
    return named == settings.store or path.resolve() == Path(settings.store).resolve()


def elsewhere(flags: Flags, project: Path) -> str | None:
    """Report a `--project` that names another folder, as after the project is moved or copied.

    The server would then write to the old store.
    """
    named = value_of("--project", flags)
    if named and "$" not in named and (project / Path(named).expanduser()).resolve() != project:
        return f"It names another project, {named}."
    return None


def _init(arguments: str) -> str:
    return f"Run `waypost init --client {arguments}`."
