import click

from waypost.adapters.inbound.cli.answering import answer
from waypost.adapters.inbound.cli.options import json_option, project_options


@click.command("reject")
@click.argument("run", required=False)
@click.option("--reason", required=True, help="What to change. The agent is told.")
@click.option("--yes", is_flag=True, help="Do not ask. The log records that nobody was asked.")
@json_option
@project_options
def command(run: str | None, reason: str, yes: bool, as_json: bool) -> None:
    """Fail the step at which a run waits, and say why.

    With no RUN, it asks about the only one that waits.
    """
    answer(run, False, reason, yes, as_json)
