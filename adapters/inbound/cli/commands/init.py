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
    from waypost.adapters.inbound.setup.draft import Draft
    from waypost.adapters.inbound.setup.plan import Plan


@click.command("init")
@click.option(
    "--client",
    "clients",
    type=click.Choice(list(CLIENTS), case_sensitive=False),
    multiple=True,
    help="Register the server with this client. Repeatable.",
)
@click.option("--hooks", is_flag=True, help="Install each client's hooks.")
@click.option("--starters", is_flag=True, help="Add the starter playbooks beside your own.")
@click.option("--remove", is_flag=True, help="Take waypost out of the clients' files.")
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
    starters: bool,
    remove: bool,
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
    if remove:
        _remove(plan.draft, clients or tuple(CLIENTS), dry_run, as_json)
        return
    plan.configure(starters)
    may_ask = sys.stdin.isatty() and not (dry_run or as_json)
    found = [] if clients else plan.unregistered()
    accepted = [
        name
        for name in found
        if may_ask and click.confirm(f"Set up {CLIENTS[name].title}, with its hooks?", default=True)
    ]
    plan.register(clients, hooks, portable, accepted)
    others = [name for name in found if name not in plan.clients]
    lacking = plan.uninstructed() if instructions is None else []
    if lacking and may_ask:
        say(f"{wording.PARAGRAPH}\n", "dim")
        instructions = click.confirm(f"Add this to {' and '.join(lacking)}?", default=True)
        lacking = []
    if instructions:
        plan.instruct()
    if not dry_run:
        plan.draft.write()
    sentence = wording.first_sentence(plan.definitions)
    if as_json:
        print_json(
            {
                **_document(plan.draft, dry_run),
                "definitions": [{"kind": d.kind, "name": d.name} for d in plan.definitions],
                "clients": plan.clients,
                "other_clients": others,
                "effects": plan.effects,
                "first_uses": plan.first_uses,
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
    for step in plan.first_uses:
        say(step)
    if others:
        titles, flags = [CLIENTS[name].title for name in others], " --client ".join(others)
        say(f"Found here: {', '.join(titles)}.")
        say(f"Register with `waypost init --client {flags} --hooks`.")
    elif not plan.clients:
        say(f"Register a client with `waypost init --client {'|'.join(CLIENTS)}`.")
    say("`waypost doctor` tests the set-up. Then type this to your agent:\n")
    say(f"  {sentence}", "bold")


def _report(plan: Plan, dry_run: bool) -> None:
    warn(plan.warnings)
    say(f"Project: {plan.draft.project}")
    say(f"Definitions: {one_line(', '.join(d.name for d in plan.definitions), 5_000) or 'none'}")
    _list_changes(plan.draft, dry_run)
    for effect in plan.effects:
        say(effect)
    if plan.test_command:
        say(f"The starters run your tests with `{plan.test_command}`. If that is wrong, edit them.")
    elif plan.could_add_starters:
        say("`waypost init --starters` also adds the starter playbooks, such as `feature`.")


def _remove(draft: Draft, clients: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    from waypost.adapters.inbound.setup.removal import remove

    remove(draft, clients)
    if not dry_run:
        draft.write()
    if as_json:
        print_json(_document(draft, dry_run))
    else:
        _list_changes(draft, dry_run)
        say(".waypost/ stays, since it holds your definitions and the record of your runs.")


def _document(draft: Draft, dry_run: bool) -> dict[str, object]:
    files = [{"path": change.path, "action": change.action} for change in draft.changes.values()]
    return {"project": str(draft.project), "dry_run": dry_run, "files": files}


def _list_changes(draft: Draft, dry_run: bool) -> None:
    changed = [change for change in draft.changes.values() if change.action != "keep"]
    for change in changed:
        verb = f"would {change.action}" if dry_run else f"{change.action}d"
        say(f"  {verb} {change.path}", "green")
        if dry_run and not change.path.startswith((".waypost/definitions/", ".waypost/scenarios/")):
            for line in list(change.diff())[2:]:
                say(f"    {line}", "dim")
    if not changed:
        say("Nothing to change.")
