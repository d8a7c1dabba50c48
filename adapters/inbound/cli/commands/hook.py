import click

from waypost.adapters.inbound.cli.options import project_options


# This only gives the help. `cli.main` runs the hook itself, before click is imported.
@click.command("hook")
@click.option(
    "--client", metavar="NAME", help="The client that sent the event. Default: detect it."
)
@project_options
def command() -> None:
    """Handle a client's hook event, read from standard input.

    It lists the open runs when a session starts, and records tool use against the current step.
    Under enforce, it keeps an agent from stopping early. It denies commands that are meant for a
    person, such as `approve`. It always exits 0. `waypost init --hooks` installs it.
    """
