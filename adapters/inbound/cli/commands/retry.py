import click

from waypost.adapters.inbound.cli.answering import how_to_go_on
from waypost.adapters.inbound.cli.options import for_a_person, json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, say


@click.command("retry")
@click.argument("run")
@click.option(
    "--step", default="", metavar="ID", help="Also do this step again, and what needs it."
)
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
@json_option
@project_options
@for_a_person
def command(run: str, step: str, as_json: bool) -> None:
    """Reopen a failed run at the step that failed, keeping the finished steps."""
    app = opened()
    retried = app.approvals.retry(run, step)
    if as_json:
        print_json(retried)
    elif retried.active_steps:
        then = how_to_go_on(app, retried.run_id)
        say(f"Reopened at {', '.join(retried.active_steps)}. {then}.", "bold")
    else:
        say("The run was reopened, and has already ended again. `waypost replay` says how.", "bold")
