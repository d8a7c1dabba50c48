from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say, table, warn
from waypost.adapters.inbound.cli.stopping import unwinding_on_signals


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--since",
    type=click.IntRange(0),
    default=0,
    metavar="POSITION",
    help="Only the events, steps and runs that are new after an earlier export's position.",
)
@click.option("--include-values", is_flag=True, help="Decrypt what users said in dialogues.")
@json_option
@project_options
@unwinding_on_signals()
def command(folder: Path, since: int, include_values: bool, as_json: bool) -> None:
    """Export the log and its tables as Parquet files, all as of the same log position."""
    from waypost.adapters.outbound.parquet.export import export

    with progress("Exporting", 1) as advance:
        exported = export(opened().workspace, folder, since, include_values, advance)
    warn(exported.warnings)
    if as_json:
        print_json(exported)
        return
    table(["File", ">Rows"], [(name, f"{rows:,}") for name, rows in exported.rows.items()])
    say(f"Wrote {folder} as of position {exported.position}.", "bold")
    say(f"For what comes after, export to another folder with --since {exported.position}.", "dim")
