from pathlib import Path

import click

from waypost.adapters.inbound.cli.history_options import FILE, history_options, read_files
from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say, warn
from waypost.application.wording import several


@click.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=FILE)
@click.option("--name", required=True, help="The catalog, or any new name, that the runs are of.")
@history_options
@json_option
@project_options
def command(files: tuple[Path, ...], name: str, as_json: bool, **flags: str | None) -> None:
    """Turn CSV logs, message lists, transcripts or OTLP spans into runs."""
    from msgspec.structs import asdict

    from waypost.application.guidance.importing import import_runs

    with progress("Reading"):
        runs, warnings = read_files(files, flags)
    warn(warnings)
    app = opened(create=True, channel="import")
    with progress("Importing", sum(len(run.steps) for run in runs)) as advance:
        added = import_runs(app.workspace, app.caller, name, runs, advance)
    if as_json:
        print_json(asdict(added) | {"warnings": warnings})
        return
    new = f"{several(added.runs, 'run')}, {several(added.steps, 'step')}"
    say(f"Added to {added.definition}: {new}.", "bold")
    for count, what in (
        (added.reopened, "Runs that had grown"),
        (added.outcomes_set, "Runs whose outcome is now known"),
        (added.unchanged, "Runs that were there already"),
    ):
        if count:
            say(f"{what}: {count:,}.")
    say(f"Next: waypost stats, priors or evaluate, with the name {added.definition}.", "dim")
