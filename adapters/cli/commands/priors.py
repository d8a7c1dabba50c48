import click

from waypost.adapters.cli.options import json_option, opened, project_options
from waypost.adapters.cli.output import percent, print_json, say, table, warn

SHOWN = 12


@click.command("priors")
@click.argument("definition")
@click.option(
    "--after",
    metavar="STEP",
    multiple=True,
    help="A recent step, oldest first; STEP:failed for a failed one. Repeatable.",
)
@json_option
@project_options
def command(definition: str, after: tuple[str, ...], as_json: bool) -> None:
    """Show what usually comes next, with 90% intervals."""
    forecast = opened().priors(definition, after)
    warn(forecast.warnings)
    if as_json:
        print_json(forecast)
        return
    say(f"{definition}, {'after ' + ', '.join(after) if after else 'at the start'}", "bold")
    rows = [
        (p.action, percent(p.probability, p.interval), f"{p.observations:,} of {p.out_of:,}")
        for p in forecast.next[:SHOWN]
    ]
    table(["Next", ">Probability", ">Seen"], rows)
    if len(forecast.next) > SHOWN:
        say(f"{len(forecast.next) - SHOWN:,} less likely steps are in --json.", "dim")
