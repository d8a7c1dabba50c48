from datetime import timedelta

import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options, span
from waypost.adapters.inbound.cli.output import print_json, say


@click.command("release-trees")
@click.option(
    "--older-than", type=span, default="90d", show_default=True, metavar="TIME",
    help="Keep the trees of open runs, and of runs that ended within this time.",
)  # fmt: skip
@json_option
@project_options
def command(older_than: timedelta, as_json: bool) -> None:
    """Let `git gc` remove the trees that old runs recorded."""
    from waypost.application.evidence.releasing import release_trees

    done = release_trees(opened().workspace, older_than)
    if as_json:
        print_json(done)
    else:
        say(f"Trees released: {done.released:,}. Still kept: {done.kept:,}.")
