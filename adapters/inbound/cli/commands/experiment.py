from __future__ import annotations

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import (
    for_a_person,
    json_option,
    notify_meanwhile,
    opened,
    project_options,
    setting,
    span,
)
from waypost.adapters.inbound.cli.output import local, near, print_json, say, table, warn
from waypost.adapters.inbound.cli.success import HEADINGS, cells
from waypost.application.wording import duration

if TYPE_CHECKING:
    from waypost.application.experiments.reading import Reading

_SETTLE = "A run with no outcome by then counts as a failure."


@click.group("experiment")
def command() -> None:
    """Compare a playbook with an edited variant, on randomly assigned runs."""


@command.command("start")
@click.argument("name")
@click.option(
    "--variant", required=True, metavar="FILE", type=click.Path(), help="The edited playbook."
)
@click.option("--settle", type=span, default="7d", show_default=True, metavar="TIME", help=_SETTLE)
@click.option("--dry-run", is_flag=True, help="Only show the difference and what it weakens.")
@json_option
@project_options
def start(name: str, variant: str, settle: timedelta, dry_run: bool, as_json: bool) -> None:
    """Start assigning each new run of NAME to the current playbook or the variant."""
    proposal = opened(create=not dry_run).experiments.start(name, variant, settle, dry_run)
    warn(proposal.warnings)
    if as_json:
        return print_json(proposal)
    for line in proposal.difference.splitlines():
        say(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    say()
    for weakening in proposal.weakenings:
        say(f"Weakened: {weakening}", "yellow")
    if not proposal.weakenings:
        say("The variant weakens no gate or check.")
    say("Both arms are judged by the current playbook's `outcome`, if it has one.")
    begun = (
        f"Experiment {proposal.number} has begun. Read it with `waypost experiment show {name}`."
    )
    return say(begun if proposal.started else "Nothing was started.", "bold")


@command.command("show")
@click.argument("name")
@click.option("--settle", type=span, metavar="TIME", help=f"{_SETTLE} Default: as at the start.")
@click.option(
    "--number", type=click.IntRange(1), help="An earlier experiment. Default: the latest."
)
@json_option
@project_options
def show(name: str, settle: timedelta | None, number: int | None, as_json: bool) -> None:
    """Show which arm is better, or how far off a verdict is. It is safe to look at any time."""
    reading = opened().experiments.show(name, settle, number)
    print_json(reading) if as_json else tell(reading)


@command.command("run")
@click.argument("name")
@click.option(
    "--tasks", required=True, metavar="FILE", type=click.Path(path_type=Path),
    help="CSV or JSON Lines, with a task, its inputs and perhaps a commit.",
)  # fmt: skip
@setting("--agent", metavar="NAME", help="Default: the only one that is installed or configured.")
@click.option("--jobs", type=click.IntRange(1, 64), default=1, help="How many tasks at once.")
@click.option(
    "--max-cost", type=click.FloatRange(0), metavar="USD", help="The budget for all the tasks."
)
@click.option(
    "--passes", type=click.IntRange(1, 1_000), default=1, help="How many times to run each task."
)
@click.option("--judge-at-gate", is_flag=True, help="End and judge a run at its first gate.")
@json_option
@project_options
@for_a_person
def run(
    name: str,
    tasks: Path,
    jobs: int,
    max_cost: float | None,
    passes: int,
    judge_at_gate: bool,
    as_json: bool,
) -> None:
    """Drive an agent through a list of tasks until there is a verdict. Run it again to resume."""
    from msgspec.structs import asdict

    from waypost.adapters.inbound.cli.driving.batch import last_words, run_batch

    notify_meanwhile(app := opened())
    batch = run_batch(app, name, tasks, jobs, max_cost, passes, judge_at_gate)
    if as_json:
        rest = asdict(batch)
        print_json(asdict(rest.pop("experiment")) | rest | {"sentence": batch.experiment.sentence})
    else:
        tell(batch.experiment)
        say(last_words(batch))
    click.get_current_context().exit(int(batch.stopped_by in ("fault", "interrupted")))


@command.command("stop")
@click.argument("name")
@click.option("--adopt", is_flag=True, help="Replace the playbook's file with the variant.")
@json_option
@project_options
@for_a_person
def stop(name: str, adopt: bool, as_json: bool) -> None:
    """End the experiment. New runs use the playbook's file again."""
    stopped = opened().experiments.stop(name, adopt)
    if stopped.adopted and stopped.experiment.verdict != "better":
        warn([f"The variant was adopted, though its verdict is '{stopped.experiment.verdict}'."])
    if as_json:
        return print_json(stopped)
    tell(stopped.experiment)
    return say(f"{near(stopped.adopted)} is now the variant." if stopped.adopted else "Stopped.")


@command.command("list")
@json_option
@project_options
def list_(as_json: bool) -> None:
    """List all experiments, the latest first."""
    readings = opened().experiments.listing()
    if as_json:
        return print_json({"experiments": readings})
    rows = [
        (
            r.playbook, r.number, r.variant_file, local(r.started_at)[:10], r.state,
            sum(arm.runs for arm in r.arms), r.verdict,
        )
        for r in readings
    ]  # fmt: skip
    headings = ["Playbook", ">Number", "Variant", "Started", "State", ">Runs", "Verdict"]
    return table(headings, rows) if rows else say("No experiments yet.")


def tell(reading: Reading) -> None:
    warn(reading.warnings)
    say(f"Experiment {reading.number} on '{reading.playbook}', {reading.state}", "bold")
    rows = [(arm.name, arm.started, arm.runs, *cells(arm)) for arm in reading.arms]
    table(["Arm", ">Started", ">Counted", *HEADINGS], rows)
    say(f"\n{reading.sentence}", {"better": "green", "worse": "red"}.get(reading.verdict, "bold"))
    if reading.waiting_on:
        say(
            f"Run {reading.waiting_on} has no outcome yet, so no later run counts. It counts as a "
            f"failure {duration(1000 * reading.settle_seconds)} after its start."
        )
