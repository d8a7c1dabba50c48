"""The checks of `waypost doctor` on hooks. They run the commands that the configs hold."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from waypost.adapters.inbound.hook import faults
from waypost.adapters.inbound.hook.dialects import dialect_of
from waypost.adapters.inbound.hook.guard import REASON
from waypost.adapters.inbound.setup.check import Check
from waypost.adapters.inbound.setup.client_checks import elsewhere
from waypost.adapters.outbound.agents import hooks
from waypost.adapters.outbound.agents.clients import CLIENTS
from waypost.adapters.outbound.agents.config import Config, mentions_waypost, read_text
from waypost.adapters.outbound.agents.entries import flags_in
from waypost.domain.core.errors import InvalidInput


def check_hooks(project: Path, asked: Sequence[str]) -> Iterator[Check]:
    if (kept := project / faults.FILE).exists():
        when = f"{datetime.fromtimestamp(kept.stat().st_mtime).astimezone():%Y-%m-%d %H:%M}"
        message = f"At {when} the hook passed over an event: {kept.read_text('utf-8', 'replace')}"
        fix = f"Mend that or update waypost, and then delete {faults.FILE}."
        yield Check("warning", "Hooks", message, fix)
    for name in asked or CLIENTS:
        try:
            yield from _of_client(name, project)
        except InvalidInput as error:
            yield Check("error", "Hooks", error.message, "Correct the file.")


def _of_client(name: str, project: Path) -> Iterator[Check]:
    client, fix = CLIENTS[name], f"Run `waypost init --client {name} --hooks`."
    subject = "Hooks" if name == "claude" else f"Hooks in {client.title}"
    config = Config(path := project / client.hooks.file, read_text(path))
    installed = hooks.installed(config, client.hooks)
    if not installed:
        if mentions_waypost(read_text(project / client.file)):
            message = "There are none, so evidence stays claimed and the agent can answer a gate."
            yield Check("unchecked", subject, message, fix)
        return
    if missing := [event for event in client.hooks.matchers if event not in installed]:
        yield Check("warning", subject, f"There is none for {', '.join(missing)}.", fix)
    for line in dict.fromkeys(installed.values()):
        fault = elsewhere(flags_in(hooks.words(line, config), "hook"), project)
        if fault := fault or _fault(line, name, project):
            yield Check("error", subject, fault, fix)
        else:
            yield Check("ok", subject, "The hook runs and denies an agent's `waypost approve`.")
    if client.hooks.first_use:
        yield Check("unchecked", subject, "Whether they are switched on.", client.hooks.first_use)


def _fault(line: str, name: str, project: Path) -> str | None:
    """Test that the hook denies `waypost approve`, using the client's format both ways."""
    shell, spec = shutil.which("sh") or shutil.which("bash"), CLIENTS[name].hooks
    if shell is None:
        return "There is no POSIX shell on PATH to run hooks with. On Windows, install Git Bash."
    event = {
        "conversation_id" if name == "cursor" else "session_id": "doctor",
        "hook_event_name": [*spec.matchers, "", "PreToolUse"][1],
        "tool_name": spec.shell,
        "tool_input": {"command": "waypost approve RUN"},
    }
    try:
        done = subprocess.run(
            [shell, "-c", line],
            input=json.dumps(event),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=project,
            env=os.environ | {"CLAUDE_PROJECT_DIR": str(project)},
            timeout=hooks.TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"`{line}` did not answer in {hooks.TIMEOUT_SECONDS} seconds."
    if json.dumps(dialect_of(event, name).deny(REASON), separators=(",", ":")) in done.stdout:
        return None
    return f"`{line}` lets an agent's `waypost approve` through. {done.stderr[-400:]}".strip()
