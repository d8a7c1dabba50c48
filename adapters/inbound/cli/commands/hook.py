import click

from waypost.adapters.inbound.cli.options import project_options


# This only gives the help. `cli.main` runs the hook itself, before click is imported.
@click.command("hook")
@project_options
def command() -> None:
    """Answer a Claude Code hook event read from standard input.

    It restates open runs when a session starts, records tool use against the current step, holds
    an early stop under enforce, and denies the agent's own `waypost approve` and `waypost reject`.
    It always exits 0. `waypost init --hooks` installs it.
    """
