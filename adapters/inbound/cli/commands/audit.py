from __future__ import annotations

from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say, warn
from waypost.adapters.inbound.cli.problems import show_problems
from waypost.application.wording import several

if TYPE_CHECKING:
    from waypost.application.eventstore.chains import Checkpoint

OBSTACLES = {
    "erased": "an erased conversation's commands cannot be read",
    "key_missing": "the conversation's key is not in this store, though no erasure is recorded",
    "limit_reached": "a conversation met a limit, and the limits of that day are not in the log",
    "damaged": "the record is damaged, as listed above",
}


def checkpoint(text: str) -> Checkpoint:
    from waypost.application.eventstore.chains import Checkpoint

    return Checkpoint.parse(text)


@click.command("audit")
@click.option(
    "--expect",
    type=checkpoint,
    metavar="CHECKPOINT",
    help="An earlier audit's checkpoint. Proves that the log has only grown since.",
)
@click.option("--rebuild", is_flag=True, help="First replace the saved projections.")
@json_option
@project_options
def command(expect: Checkpoint | None, rebuild: bool, as_json: bool) -> None:
    """Check that the log is intact, and print a checkpoint to keep elsewhere."""
    from waypost.application.audit import service as audit

    workspace = opened().workspace
    if rebuild:
        with progress("Rebuilding", 1) as advance:
            audit.rebuild(workspace, advance)
    with progress("Auditing", 1) as advance:
        found = audit.audit(workspace, expect, advance)
    if not found.events:
        warn(["The store is empty or does not exist. Check --project and --store."])
    if as_json:
        print_json(found)
    else:
        if rebuild:
            say("The projections were rebuilt from the log.")
        show_problems(found.problems)
        for obstacle, runs in found.not_decided_again.items():
            say(
                f"{several(runs, 'run')} could not be decided again: {OBSTACLES[obstacle]}.",
                "yellow",
            )
        counts = f"Events: {found.events:,}. Runs: {found.runs:,}."
        if not found.ok:
            say(f"The audit failed. {counts} Problems: {len(found.problems):,}.", "bold")
        else:
            say(f"No problem found. {counts}", "green")
            if expect:
                say(f"The log has only grown since the checkpoint at {expect.events:,} events.")
            say(f"Checkpoint: {found.checkpoint}", "bold")
            say(
                "Keep it outside the store. Only `waypost audit --expect CHECKPOINT` proves that "
                "no run was removed, no tail cut and no chain rewritten.\n"
                "No audit proves that a claimed step was really done.",
                "dim",
            )
    if not found.ok:
        raise click.exceptions.Exit(1)
