import click

from waypost.adapters.inbound.cli.answering import answer, diff_option, step_option, yes_option
from waypost.adapters.inbound.cli.options import for_a_person, json_option, project_options


@click.command("answer")
@click.argument("run")
@click.argument("value")
@step_option
@click.option("--comment", default="", help="Stored with the answer, as the step's note.")
@diff_option
@yes_option
@json_option
@project_options
@for_a_person
def command(
    run: str, value: str, step: str | None, comment: str, diff: bool, yes: bool, as_json: bool
) -> None:
    """Answer a question that a run is waiting on."""
    answer(run, step, yes, as_json, reason=comment, value=value, diff=diff)
