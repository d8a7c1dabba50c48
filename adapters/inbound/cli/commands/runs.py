import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import local, print_json, say, table, warn
from waypost.application.wording import one_line

SHOWN = 50


@click.command("runs")
@click.argument("definition", required=False)
@click.option("--open", "open_only", is_flag=True, help="Only runs that have not finished.")
@click.option(
    "--outcome",
    type=click.Choice(["success", "failure", "abandoned"], case_sensitive=False),
    help="Only runs with this outcome.",
)
@click.option("--limit", type=click.IntRange(1), help=f"Default: {SHOWN}, or all with --json.")
@json_option
@project_options
def command(
    definition: str | None, open_only: bool, outcome: str | None, limit: int | None, as_json: bool
) -> None:
    """List runs, the latest first."""
    service = opened(light=True).runs
    if definition or open_only or outcome or as_json:
        listing = service.listing(definition, open_only)
        runs = [run for run in listing.runs if outcome in (None, run.outcome)]
        total = len(runs)
    else:
        listing, total = service.latest(limit or SHOWN)
        runs = listing.runs
    warn(listing.warnings)
    if as_json:
        print_json({"runs": runs[:limit], "warnings": listing.warnings})
        return
    if not runs:
        say("No run matches." if definition or open_only or outcome else "No runs yet.")
        return
    shown = runs[: limit or SHOWN]
    rows = [
        (
            run.run_id[:8],
            run.definition,
            f"waiting: {run.waiting_for}" if run.waiting_for else run.outcome or run.status,
            run.current_step,
            run.actor,
            local(run.last_at)[:16],
            one_line(run.task, 60),
        )
        for run in shown
    ]
    table(["Run", "Definition", "Status", "Step", "Actor", "Last event", "Task"], rows)
    if len(shown) < total:
        say(f"{total - len(shown):,} earlier runs are not shown. See --limit.", "dim")
