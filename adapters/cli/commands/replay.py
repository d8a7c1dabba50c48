import click

from waypost.adapters.cli.options import json_option, opened, project_options
from waypost.adapters.cli.output import print_json, say


@click.command("replay")
@click.argument("run")
@click.option("--to", type=click.IntRange(1), metavar="VERSION", help="Stop after this event.")
@json_option
@project_options
def command(run: str, to: int | None, as_json: bool) -> None:
    """Rebuild a run's state from its events alone."""
    state = opened().runs.replay(run, to)
    if as_json:
        print_json(state)
        return
    say(f"{state.definition} {state.run_id} at version {state.version}: {state.status}", "bold")
    say(f"In hand:   {state.current_step or '-'}")
    say(f"Completed: {', '.join(state.completed) or '-'}")
    say(f"Skipped:   {', '.join(state.skipped) or '-'}")
