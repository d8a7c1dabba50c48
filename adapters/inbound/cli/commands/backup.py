from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say, warn
from waypost.adapters.inbound.cli.stopping import unwinding_on_signals


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@json_option
@project_options
@unwinding_on_signals()
def command(file: Path, as_json: bool) -> None:
    """Copy the log and its erasure keys to one file. Servers can keep running."""
    from msgspec.structs import asdict

    from waypost.adapters.outbound.store.backups import write_backup

    with progress("Backing up", 1) as advance:
        copied = write_backup(opened(), file, advance)
    if not copied.events:
        warn(["The store is empty or does not exist. Check --project and --store."])
    if as_json:
        print_json({"path": click.format_filename(file), **asdict(copied)})
        return
    say(f"Wrote {file}. Events: {copied.events:,}. Runs: {copied.runs:,}.")
    say(f"Checkpoint: {copied.checkpoint}", "bold")
    if copied.keys:
        say("It holds the keys to conversations, which erasing them later will not remove.", "dim")
