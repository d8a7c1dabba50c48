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
@click.option("--reason", default="", help="Why the run ended this way.")
@click.option(
    "--idle", type=span, metavar="14d", help="End the open runs that have been idle this long."
)
@setting("--allow-verify", is_flag=True, help="Run the kept checks that a success needs.")
@click.option("--commit", metavar="REV", help="Act on the runs whose work is in this commit.")
@json_option
@project_options
@for_a_person
def command(
    run: str | None,
    outcome: Outcome,
    reason: str,
    idle: timedelta | None,
    commit: str | None,
    as_json: bool,
) -> None:
    """End a run or record its outcome, or abandon idle runs."""
    if sum(given is not None for given in (run, idle, commit)) != 1:
        raise click.UsageError("Give either a RUN, --commit or --idle.")
    app = opened()
    runs, source = app.runs, click.get_current_context().get_parameter_source("outcome")
    if source is click.core.ParameterSource.DEFAULT:
        if commit:
            raise click.UsageError("Give the --outcome of that commit's runs.")
        if run and (known := runs.replay(run).outcome) not in (None, outcome):
            raise click.UsageError(f"The run ended as a {known}. Give --outcome to change that.")
    if idle is None:
        named = [run or ""] if commit is None else app.commits.runs_of(commit)
        finished = [runs.finish(run_id, outcome, reason) for run_id in named]
    else:
        finished = runs.finish_idle(idle, outcome, reason)
    if as_json:
        print_json(
            {"runs": [{"run_id": each.run_id, "outcome": each.outcome} for each in finished]}
        )
    else:
        say(
            "\n".join(f"{each.run_id}: {each.outcome}" for each in finished)
            or "No run is that idle."
        )
