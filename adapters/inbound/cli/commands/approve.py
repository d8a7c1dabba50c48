import click

from waypost.adapters.inbound.cli.answering import answer, diff_option, step_option, yes_option
from waypost.adapters.inbound.cli.options import for_a_person, json_option, project_options


@click.command("approve")
@click.argument("run", required=False)
@step_option
@click.option("--comment", default="", help="What to keep with the approval.")
@diff_option
@yes_option
@json_option
@project_options
@for_a_person
def command(
    run: str | None, step: str | None, comment: str, diff: bool, yes: bool, as_json: bool
) -> None:
    """Approve the step at which a run waits.

    With no RUN, it asks about the only one that waits.
    """
    answer(run, step, yes, as_json, reason=comment, diff=diff)
