from pathlib import Path

import click

from waypost.adapters.inbound.cli.history_options import FILE, history_options, read_files
from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say, table, warn
from waypost.application.wording import percent, several


@click.command("evaluate")
@click.argument("name")
@click.option(
    "--test",
    metavar="FILE",
    type=FILE,
    multiple=True,
    help="Runs to score on, which are not imported. Default: hold back the latest fifth.",
)
@history_options
@json_option
@project_options
def command(name: str, test: tuple[Path, ...], as_json: bool, **flags: str | None) -> None:
    """Measure how well the priors predict runs that they have not seen."""
    from waypost.application.analytics.evaluation import evaluate

    with progress("Scoring"):
        runs, warnings = read_files(test, flags)[:2] if test else (None, [])
        scored = evaluate(opened().workspace, name, runs)
    scored.warnings.extend(warnings)
    warn(scored.warnings)
    if as_json:
        print_json(scored)
        return
    say(
        f"{name}: {scored.predictions:,} predictions in {several(scored.test_runs, 'run')}, "
        f"after learning from {scored.train_runs:,}",
        "bold",
    )
    table(
        ["Model", ">Log loss (bits)", ">Top 1", ">Top 3", ">Calibration error"],
        [
            (
                model,
                f"{s.log_loss_bits:.3f}",
                *[f"{x:.1%}" for x in (s.top1, s.top3, s.calibration_error)],
            )
            for model, s in (("priors", scored), ("first order", scored.baseline))
        ],
    )
    say()
    table(
        ["First guess given", ">Predictions", ">Expected right", ">Was right"],
        [
            (
                f"{b.low:.0%} to {b.high:.0%}",
                b.predictions,
                percent(b.expected),
                percent(b.observed),
            )
            for b in scored.calibration
        ],
    )
