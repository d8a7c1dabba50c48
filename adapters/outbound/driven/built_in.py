"""The agents that need no configuration, and how each is started."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from waypost.adapters.outbound.driven import claude, codex
from waypost.adapters.outbound.driven.command_agent import Reader
from waypost.adapters.outbound.driven.launch import Launch
from waypost.application.driving.agents import Assignment


class Way(NamedTuple):
    launch: Callable[[Assignment], Launch]
    reader: type[Reader] | None
    """None for an agent that speaks ACP."""


def _gemini(assignment: Assignment) -> Launch:
    """Launch Gemini CLI in the mode `default`, in which it asks before it writes or runs
    anything."""
    flags = ["--approval-mode", "default", "--include-directories", assignment.run_dir]
    return Launch(["gemini", "--acp", *flags])


def _opencode(assignment: Assignment) -> Launch:
    """Launch opencode, which by default asks for nothing. These rules only tighten the user's."""
    rules = {} if assignment.may_run else dict.fromkeys(("bash", "webfetch"), "deny")
    if not assignment.may_edit:
        rules["edit"] = "deny" if assignment.read_only else "ask"
    with suppress(ValueError, TypeError):
        rules = json.loads(os.environ.get("OPENCODE_PERMISSION", "{}")) | rules
    return Launch(["opencode", "acp"], {"OPENCODE_PERMISSION": json.dumps(rules)})


BUILT_IN = {
    "claude": Way(claude.launch, claude.ClaudeReader),
    "codex": Way(codex.launch, codex.CodexReader),
    "gemini": Way(_gemini, None),
    "opencode": Way(_opencode, None),
}
"""The built-in agents, by the names of their programs."""
