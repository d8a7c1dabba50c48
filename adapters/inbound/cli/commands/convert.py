import click

from waypost.adapters.inbound.cli.options import json_option, project_options, settings
from waypost.adapters.inbound.cli.output import near, print_json, warn


@click.command("convert")
@click.argument("file")
@json_option
@project_options
def command(file: str, as_json: bool) -> None:
    """Print another tool's process as a playbook.

    FILE may also be the name of one of the project's definitions.
    """
    from waypost.adapters.outbound.formats.naming import Definitions

    given = settings()
    text, problems = Definitions(given.definitions, given.limits, given.home).as_playbook(file)
    if as_json:
        print_json({"playbook": text, "problems": problems})
    else:
        warn(f"{near(each.path)}:{each.line}: {each.message}" for each in problems)
        click.echo(text.encode(), nl=False)  # a definition is UTF-8, whatever the terminal is
