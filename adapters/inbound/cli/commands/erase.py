import sys

import click

from waypost.adapters.inbound.cli.options import for_a_person, json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, say, warn


@click.command("erase")
@click.argument("conversation")
@click.option("--yes", is_flag=True, help="Do not ask. Erasing cannot be undone.")
@json_option
@project_options
@for_a_person
def command(conversation: str, yes: bool, as_json: bool) -> None:
    """Make a conversation's personal data unrecoverable. Give a conversation id or a run id."""
    from waypost.application.dialogues.erasing import erase, find

    app = opened()
    run_id = find(app.workspace, conversation)
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("Erasing cannot be undone. Pass --yes to go ahead.")
        click.confirm(f"Erase the values of run {run_id} for good?", abort=True, err=True)
    erased = erase(app.workspace, app.caller, conversation)
    if "://" in app.settings.store:
        warn(["PostgreSQL's own write-ahead log holds the key until the server has recycled it."])
    if as_json:
        print_json(erased)
    else:
        say(f"Erased run {erased.run_id}. {erased.message}")
