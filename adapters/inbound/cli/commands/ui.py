import click

from waypost.adapters.inbound.cli.console import console_options, show_console
from waypost.adapters.inbound.cli.options import for_a_person, opened, project_options, setting


@click.command("ui")
@console_options
@setting(
    "--allow-verify", is_flag=True, help="Run the commands that a timer or an ending triggers."
)
@project_options
@for_a_person
def command(port: int | None, no_open: bool) -> None:
    """Open the web console, which shows the inbox, the runs and the definitions."""
    show_console(opened(create=True, needs_definitions=True), port, no_open)
