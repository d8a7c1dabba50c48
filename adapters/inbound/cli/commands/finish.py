from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import (
    for_a_person,
    json_option,
    opened,
    project_options,
    setting,
    span,
)
from waypost.adapters.inbound.cli.output import print_json, say

if TYPE_CHECKING:
    from waypost.domain.core.vocabulary import Outcome


@click.command("finish")
@click.argument("run", required=False)
@click.option(
    "--outcome",
    type=click.Choice(["success", "failure", "abandoned"], case_sensitive=False),
    default="abandoned",
    show_default=True,
)
@click.option("--reason", default="", help="Why.")
@click.option("--idle", type=span, metavar="14d", help="Every open run idle for this long.")
@setting("--allow-verify", is_flag=True, help="Run the kept checks that a success needs.")
@json_option
@project_options
@for_a_person
def command(
    run: str | None, outcome: Outcome, reason: str, idle: timedelta | None, as_json: bool
) -> None:
    """End a run or record its outcome, or abandon idle runs."""
    if (run is None) == (idle is None):
        raise click.UsageError("Give either a RUN or --idle.")
    runs = opened().runs
    source = click.get_current_context().get_parameter_source("outcome")
    by_default = source is click.core.ParameterSource.DEFAULT
    if run and by_default and (known := runs.replay(run).outcome) not in (None, outcome):
        raise click.UsageError(f"The run ended as a {known}. Give --outcome to change that.")
    finished = (
        [runs.finish(run or "", outcome, reason)]
        if idle is None
        else runs.finish_idle(idle, outcome, reason)
    )
    if as_json:
        print_json(
            {"runs": [{"run_id": each.run_id, "outcome": each.outcome} for each in finished]}
        )
    else:
        say(
            "\n".join(f"{each.run_id}: {each.outcome}" for each in finished)
            or "No run is that idle."
        )
