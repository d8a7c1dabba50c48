from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.history_options import FILE, history_options, read_files
from waypost.adapters.inbound.cli.options import json_option, opened, project_options, settings
from waypost.adapters.inbound.cli.output import print_json, progress, say, warn
from waypost.application.wording import money, several

if TYPE_CHECKING:
    from waypost.adapters.outbound.importers.understood import Understood

_SHOWN_WARNINGS = 20


@click.command("import")
@click.argument("files", nargs=-1, metavar="[FILE]...", type=FILE)
@click.option("--name", help="The catalog, or a new name, to file the runs under.")
@click.option(
    "--agents",
    is_flag=True,
    help="Find this project's sessions of the installed coding agents. Default name: agents.",
)
@click.option("--dry-run", is_flag=True, help="Say what was understood, and store nothing.")
@history_options
@json_option
@project_options
def command(
    files: tuple[Path, ...],
    name: str | None,
    agents: bool,
    dry_run: bool,
    as_json: bool,
    **flags: str | None,
) -> None:
    """Import agents' sessions, event logs, message lists or traces as runs."""
    from msgspec.structs import asdict

    from waypost.application.guidance.importing import Imported, import_runs

    if agents == bool(files):
        raise click.UsageError("Give either files and folders, or --agents.")
    if not agents and name is None:
        raise click.UsageError("Missing option '--name'.")
    name = "agents" if name is None else name
    paths = _agents_logs(as_json) if agents else files
    with progress("Reading"):
        runs, warnings, understood = read_files(paths, flags, agents)
    added = Imported(name)
    if runs and not dry_run:
        app = opened(create=True, channel="import")
        with progress("Importing", sum(len(run.steps) for run in runs)) as advance:
            added = import_runs(app.workspace, app.caller, name, runs, advance, agents)
    added.warnings[:0] = warnings
    warn(added.warnings[:_SHOWN_WARNINGS])
    if (more := len(added.warnings) - _SHOWN_WARNINGS) > 0:
        warn([f"And {more:,} more, which --json lists."])
    if as_json:
        print_json(asdict(added) | {"understood": understood})
        return
    if dry_run or not runs:
        say("Nothing was stored." if runs else "No session of this project was found.", "bold")
    else:
        new = f"{several(added.runs, 'run')}, {several(added.steps, 'step')}"
        say(f"Added to {added.definition}: {new}.", "bold")
    for count, what in (
        (added.reopened, "Runs that had grown"),
        (added.outcomes_set, "Runs whose outcome is now known"),
        (added.unchanged, "Runs that were there already"),
        (added.repeated_steps, "Steps that a resumed or branched session repeats, counted once"),
    ):
        if count:
            say(f"{what}: {count:,}.")
    for each in understood:
        _say_understood(each)
    if runs and not dry_run:
        say(f"Next: waypost stats, priors or evaluate, with the name {added.definition}.", "dim")


def _agents_logs(quietly: bool) -> list[Path]:
    from waypost.adapters.outbound.importers.agent_logs import find_logs
    from waypost.adapters.outbound.importers.source import printable

    project = Path(settings().project)
    found = find_logs(project)
    if not quietly:
        say(printable(f"Reading the sessions of {project}. No message or command is stored."))
        for client, folder, files in found:
            say(
                printable(f"  {client}: {several(len(files), 'file')} in {folder}"),
                None if files else "dim",
            )
    return [file for logs in found for file in logs.files]


def _say_understood(read: Understood) -> None:
    counts = [several(read.runs, "run"), several(read.steps, "step")]
    if not read.columns:
        counts += [f"{several(read.tool_calls, 'tool call')} ({read.failed:,} failed)"]
    dates = "no times"
    if read.first_at and read.last_at:
        dates = f"from {read.first_at.date()} to {read.last_at.date()} (UTC)"
    say(f"Read {several(read.files, 'file')} as {read.format}: {', '.join(counts)}, {dates}.")
    if read.cost_usd is not None or read.unpriced:
        known = "unknown" if read.cost_usd is None else money(read.cost_usd)
        lacking = f" No price is known for {several(read.unpriced, 'step')}." * bool(read.unpriced)
        say(f"  Cost: {known}.{lacking}")
    if read.columns:
        say(f"  Columns: {', '.join(f'{role} = {name}' for role, name in read.columns.items())}.")
    if read.passed_over:
        parts = (
            what if what.startswith("column '") else f"{what} ({count:,})"
            for what, count in read.passed_over.items()
        )
        say(f"  Passed over: {', '.join(parts)}.")
