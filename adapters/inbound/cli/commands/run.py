from __future__ import annotations

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from waypost.adapters.inbound.cli.options import (
    bridge_options,
    json_option,
    opened,
    project_options,
)

if TYPE_CHECKING:
    from waypost.domain.routine.events import Choice

_ONLY_FOR = {
    "routine": ("start_step", "max_loops", "in_doubt"),
    "catalog": ("task", "provider", "model", "max_turns"),
}


@click.command("run")
@click.argument("name", required=False, default="")
@click.option("--resume", "--run-id", metavar="RUN", help="Go on with a run that stopped.")
@click.option("--start-step", metavar="STEP", help="Routine: begin at this id or position.")
@click.option(
    "--max-loops",
    type=click.IntRange(1, 10**12),
    metavar="N",
    default=1,
    help="Routine: the most passes. Default: 1.",
)
@click.option(
    "--in-doubt",
    type=click.Choice(["resend", "skip"], case_sensitive=False),
    help="Routine: what to do with a command that a crash left in doubt.",
)
@click.option("--task", default="", help="Catalog: the work to do.")
@click.option(
    "--provider",
    type=click.Choice(["claude", "api"]),
    default="claude",
    help="Catalog: the claude program (default) or an API model.",
)
@click.option("--model", help="Catalog: the model's name.")
@click.option(
    "--max-turns",
    type=click.IntRange(1),
    metavar="N",
    default=20,
    help="Catalog: the most turns. Default: 20.",
)
@json_option
@bridge_options
@project_options
def command(
    name: str,
    resume: str | None,
    start_step: str | None,
    max_loops: int,
    in_doubt: Choice | None,
    task: str,
    provider: str,
    model: str | None,
    max_turns: int,
    as_json: bool,
) -> None:
    """Run a routine against its program, or have a model work through a catalog."""
    if not (name or resume):
        raise click.UsageError("Give a NAME, or --resume RUN.")
    app = opened(create=True, needs_definitions=not task)
    runs = app.workspace.runs
    found = runs.definition_of(runs.resolve(resume)) if resume else app.workspace.library.get(name)
    kind = found.kind if found else "catalog" if task else "routine"
    _check_flags(found.name if found else name, kind)
    if kind == "catalog":
        from waypost.adapters.inbound.cli.run_catalog import run_catalog

        success = run_catalog(
            app,
            found.name if found and not name else name,
            task,
            provider=provider,
            model=model,
            max_turns=max_turns,
            resume=resume,
            as_json=as_json,
        )
    else:
        from waypost.adapters.inbound.cli.run_routine import run_routine

        success = run_routine(
            app,
            name,
            start_step=start_step,
            max_loops=max_loops,
            in_doubt=in_doubt,
            resume=resume,
            as_json=as_json,
        )
    if not success:
        raise click.exceptions.Exit(1)


def _check_flags(name: str, kind: str) -> None:
    if kind not in _ONLY_FOR:
        way = f"Try `waypost chat {name}`" if kind == "dialogue" else "An agent follows it over MCP"
        raise click.UsageError(
            f"'{name}' is a {kind}. This command runs routines and catalogs. {way}."
        )
    source = click.get_current_context().get_parameter_source
    for other in _ONLY_FOR.keys() - {kind}:
        for flag in _ONLY_FOR[other]:
            if source(flag) is ParameterSource.COMMANDLINE:
                raise click.UsageError(f"--{flag.replace('_', '-')} is only for a {other}.")
