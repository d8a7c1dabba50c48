from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import (
    given_flags,
    json_option,
    project_options,
    serving_options,
    setting,
)
from waypost.adapters.inbound.cli.output import print_json, say, warn
from waypost.adapters.inbound.cli.stopping import unwinding_on_signals
from waypost.adapters.outbound.agents.clients import CLIENTS
from waypost.application.wording import one_line

if TYPE_CHECKING:
    from waypost.adapters.inbound.setup.plan import Plan


@click.command("init")
@click.option(
    "--client",
    "clients",
    type=click.Choice(list(CLIENTS), case_sensitive=False),
    multiple=True,
    help="Register the server with this client. Repeatable.",
)
@click.option("--hooks", is_flag=True, help="Install the hooks for Claude Code.")
@click.option(
    "--instructions/--no-instructions",
    default=None,
    help="Add a marked paragraph to AGENTS.md or CLAUDE.md. Default: ask.",
)
@click.option(
    "--portable/--no-portable",
    default=None,
    help="Write no path of this machine. Everyone then needs waypost on PATH.",
)
@setting("--share-worktrees", is_flag=True, help="Use one store for all git worktrees.")
@click.option("--dry-run", is_flag=True, help="Show the changes and write nothing.")
@json_option
@serving_options
@project_options
@unwinding_on_signals()
def command(
    clients: tuple[str, ...],
    hooks: bool,
    instructions: bool | None,
    portable: bool | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Set a project up and register the server with your clients."""
    from waypost.adapters.inbound.setup import wording
    from waypost.adapters.inbound.setup.plan import Plan
    from waypost.adapters.settings import find_project, load_settings

    given = given_flags()
    start = find_project(Path.cwd(), within_repository=True)
    plan = Plan(load_settings(start, **given), given)
    if plan.draft.project in Path.cwd().resolve().parents and "project" not in given:
        plan.warnings.append(
            f"This folder lies inside the project {plan.draft.project}, so init works there. "
            "For a project of its own here, give `--project .`."
        )
    plan.configure()
    plan.register(clients, hooks, portable)
    lacking = plan.uninstructed() if instructions is None else []
    if lacking and sys.stdin.isatty() and not (dry_run or as_json):
        say(f"{wording.PARAGRAPH}\n", "dim")
        instructions = click.confirm(f"Add this to {' and '.join(lacking)}?", default=True)
        lacking = []
    if instructions:
        plan.instruct()
    if not dry_run:
        plan.draft.write()
    sentence = wording.first_sentence(plan.definitions)
    if as_json:
        changes = plan.draft.changes.values()
        print_json(
            {
                "project": str(plan.draft.project),
                "dry_run": dry_run,
                "files": [{"path": change.path, "action": change.action} for change in changes],
                "definitions": [{"kind": d.kind, "name": d.name} for d in plan.definitions],
                "clients": plan.clients,
                "warnings": plan.warnings,
                "first_sentence": sentence,
            }
        )
        return
    _report(plan, dry_run)
    if lacking:
        say(f"\n`waypost init --instructions` adds this to {' and '.join(lacking)}:")
        say(wording.PARAGRAPH, "dim")
    say()
    for name in plan.clients:
        say(CLIENTS[name].first_use)
    if not plan.clients:
        say(f"Register a client with `waypost init --client {'|'.join(CLIENTS)}`.")
    say("`waypost doctor` tests the set-up. Then type this to your agent:\n")
    say(f"  {sentence}", "bold")


def _report(plan: Plan, dry_run: bool) -> None:
    warn(plan.warnings)
    say(f"Project: {plan.draft.project}")
    say(f"Definitions: {one_line(', '.join(d.name for d in plan.definitions), 5_000) or 'none'}")
    changed = [change for change in plan.draft.changes.values() if change.action != "keep"]
    for change in changed:
        verb = f"would {change.action}" if dry_run else f"{change.action}d"
        say(f"  {verb} {change.path}", "green")
        if dry_run and not change.path.startswith((".waypost/definitions/", ".waypost/scenarios/")):
            for line in list(change.diff())[2:]:
                say(f"    {line}", "dim")
    if not changed:
        say("Nothing to change.")
    if plan.test_command:
        say(f"The starters run your tests with `{plan.test_command}`. If that is wrong, edit them.")
