import click

from waypost.adapters.inbound.cli.answering import answer, diff_option, step_option, yes_option
from waypost.adapters.inbound.cli.options import for_a_person, json_option, project_options


@click.command("approve")
@click.argument("run", required=False)
@step_option
@click.option("--comment", default="", help="A comment to store with the approval.")
@diff_option
@yes_option
@json_option
@project_options
@for_a_person
def command(
    run: str | None, step: str | None, comment: str, diff: bool, yes: bool, as_json: bool
) -> None:
    """Approve a step that is waiting at a gate.

    RUN can be left out if only one run is waiting.
    """
    answer(run, step, yes, as_json, reason=comment, diff=diff)
