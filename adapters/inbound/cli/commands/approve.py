import click

from waypost.adapters.inbound.cli.answering import answer
from waypost.adapters.inbound.cli.options import json_option, project_options


@click.command("approve")
@click.argument("run", required=False)
@click.option("--yes", is_flag=True, help="Do not ask. The log records that nobody was asked.")
@json_option
@project_options
def command(run: str | None, yes: bool, as_json: bool) -> None:
    """Approve the step at which a run waits.

    With no RUN, it asks about the only one that waits.
    """
    answer(run, True, "", yes, as_json)
