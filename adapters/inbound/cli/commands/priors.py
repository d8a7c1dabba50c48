from typing import Any

import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import ODD, print_escaped, print_json, say, table, warn
from waypost.application.wording import percent

SHOWN = 12


@click.command("priors")
@click.argument("definition")
@click.option(
    "--after",
    metavar="STEP",
    multiple=True,
    help="A recent step, oldest first; STEP:failed for a failed one. Repeatable.",
)
@click.option("--as-catalog", is_flag=True, help="Print a catalog learned from the runs, as YAML.")
@json_option
@project_options
def command(definition: str, after: tuple[str, ...], as_catalog: bool, as_json: bool) -> None:
    """Show which step usually comes next, with 90% intervals."""
    if as_catalog:
        if after:
            raise click.UsageError("--as-catalog covers every step, so it takes no --after.")
        print_catalog(definition, as_json)
        return
    forecast = opened().priors(definition, after)
    warn(forecast.warnings)
    if as_json:
        print_json(forecast)
        return
    say(f"{definition}, {'after ' + ', '.join(after) if after else 'at the start'}", "bold")
    rows = [
        (p.action, percent(p.probability, p.interval), f"{p.observations:,} of {p.out_of:,}")
        for p in forecast.next[:SHOWN]
    ]
    table(["Next", ">Probability", ">Seen"], rows)
    if len(forecast.next) > SHOWN:
        say(f"{len(forecast.next) - SHOWN:,} less likely steps are in --json.", "dim")


def print_catalog(name: str, as_json: bool) -> None:
    from io import BytesIO

    from msgspec import to_builtins
    from ruamel.yaml import YAML
    from ruamel.yaml.representer import SafeRepresenter

    from waypost.application.analytics.learning import learned_catalog

    class Quoting(SafeRepresenter):
        def represent_scalar(
            self, tag: Any, value: Any, style: Any = None, anchor: Any = None
        ) -> Any:
            return super().represent_scalar(tag, value, '"' if ODD.search(value) else style, anchor)

    catalog = to_builtins(learned_catalog(opened().workspace, name))
    del catalog["kind"]
    catalog["action_types"] = [  # a list shared between types would be written as a YAML alias
        {"name": "", "description": "", "suggested_next": []} | each
        for each in catalog["action_types"]
    ]
    if as_json:
        print_json(catalog)
        return
    yaml, written = YAML(typ="safe", pure=True), BytesIO()
    yaml.Representer = Quoting
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.indent(sequence=4, offset=2)
    yaml.dump(catalog, written)
    print_escaped(written.getvalue())
