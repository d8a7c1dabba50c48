from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from waypost.adapters.cli.options import bridge_options, json_option, opened, project_options
from waypost.adapters.cli.output import print_json, say
from waypost.application.wording import harmless, one_line

if TYPE_CHECKING:
    from waypost.application.routines.report import Progress, RunReport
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
    app = opened(create=True)
    runs = app.workspace.runs
    found = runs.definition_of(runs.resolve(resume)) if resume else app.workspace.library.get(name)
    kind = found.kind if found else "catalog" if task else "routine"
    _check_flags(found.name if found else name, kind)
    if kind == "catalog":
        from waypost.adapters.cli.run_catalog import run_catalog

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
        if not found:
            from waypost.application.routines.finding import find_routine

            find_routine(app.workspace, name)  # a wrong name matters more than a missing --bridge
        with _cancelled_by_signals() as cancelled:
            report = app.routines.execute_routine(
                name,
                start_step,
                max_loops,
                resume,
                in_doubt,
                cancelled=cancelled,
                on_progress=_show_progress,
            )
        print_json(report) if as_json else _show(report)
        success = bool(report.success)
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


@contextmanager
def _cancelled_by_signals() -> Iterator[Event]:
    """A signal lets the command in flight finish, so that it leaves no step in doubt."""
    cancelled = Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: cancelled.set()) for number in signals]
    try:
        yield cancelled
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


def _show_progress(progress: Progress) -> None:
    colour = {"passed": None, "failed": "red", "skipped": "yellow"}[progress.result]
    click.secho(harmless(one_line(str(progress), 400)), fg=colour, err=True)


def _show(report: RunReport) -> None:
    ending = "succeeded" if report.success else "stopped" if report.next_call else "failed"
    reason = f" ({report.stop_reason})" if report.stop_reason else ""
    say(
        f"Run {report.run_id} {ending}{reason}. Steps passed: {report.completed_steps:,}. "
        f"Loops completed: {report.loops_completed:,}.",
        "green" if report.success else "red",
    )
    if report.success and report.errors:
        say("Some steps failed and were passed over. `strict_steps` would fail the run.", "yellow")
    if report.next_call:
        choice = " --in-doubt resend|skip" if report.in_doubt else ""
        say(f"To go on: waypost run --resume {report.run_id}{choice}, with the same --bridge.")
