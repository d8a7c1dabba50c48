"""`waypost run ROUTINE`: a routine against its program, from the shell."""

import click

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.cli.output import print_json, say
from waypost.adapters.inbound.cli.stopping import cancelled_by_signals
from waypost.application.routines.finding import find_routine
from waypost.application.routines.report import Progress, RunReport
from waypost.application.wording import harmless, one_line
from waypost.domain.routine.events import Choice


def run_routine(
    app: App,
    name: str,
    *,
    start_step: str | None,
    max_loops: int,
    in_doubt: Choice | None,
    resume: str | None,
    as_json: bool,
) -> bool:
    """Run a routine, and return whether it succeeded."""
    if not resume:
        find_routine(app.workspace, name)  # report a wrong name before a missing --bridge
    with cancelled_by_signals() as cancelled:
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
    return bool(report.success)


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
