import click

from waypost.adapters.inbound.cli.answering import answer, diff_option, step_option, yes_option
from waypost.adapters.inbound.cli.options import for_a_person, json_option, project_options


@click.command("reject")
@click.argument("run", required=False)
@step_option
@click.option(
    "--reason",
    help="What the agent should change. Required, except for a question with options.",
)
@diff_option
@yes_option
@json_option
@project_options
@for_a_person
def command(
    run: str | None, step: str | None, reason: str | None, diff: bool, yes: bool, as_json: bool
) -> None:
    """Reject a step that is waiting at a gate, and say why.

    RUN can be left out if only one run is waiting.
    """
    answer(run, step, yes, as_json, approved=False, reason=reason, diff=diff)
