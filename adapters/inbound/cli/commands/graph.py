import click

from waypost.adapters.inbound.cli.options import json_option, project_options, settings
from waypost.adapters.inbound.cli.output import print_json, say


@click.command("graph")
@click.argument("name")
@json_option
@project_options
def command(name: str, as_json: bool) -> None:
    """Print a definition as a Mermaid flowchart.

    NAME may also be the path of its file.
    """
    from waypost.adapters.outbound.formats.naming import Definitions
    from waypost.adapters.outbound.mermaid.outlines import draw_outline
    from waypost.adapters.outbound.mermaid.workflows import draw_workflow
    from waypost.domain.workflow.process import Process

    given = settings()
    found = Definitions(given.definitions, given.limits, given.home).definition(name)
    chart = draw_workflow(found) if isinstance(found, Process) else draw_outline(found.outline)
    if as_json:
        print_json({"name": found.name, "mermaid": str(chart)})
    else:
        say(str(chart))
