from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say, warn
from waypost.adapters.inbound.cli.stopping import unwinding_on_signals
from waypost.application.wording import several
from waypost.domain.core.errors import Refused


@click.command("report")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("definition", required=False)
@click.option(
    "--recent",
    type=click.IntRange(0),
    default=8,
    show_default=True,
    help="How many recent runs, and how many that went wrong, to show for each definition. "
    "0 leaves all tasks and notes out.",
)
@json_option
@project_options
@unwinding_on_signals()
def command(file: Path, definition: str | None, recent: int, as_json: bool) -> None:
    """Write an HTML report of waiting steps, findings, paths taken, versions, priors and runs."""
    from waypost.adapters.files import write_atomically
    from waypost.adapters.outbound.report.page import render
    from waypost.application.analytics.report.whole import gather

    if file.suffix.lower() not in (".html", ".htm") and file.exists():
        raise Refused("File exists", f"{file} exists and is no .html file, so it was not replaced.")
    app = opened()
    with progress("Writing the report"):
        report = gather(app.workspace, definition, recent)
        page = render(report, definition or app.project.folder.name).encode(errors="replace")
    warn(report.warnings)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file.resolve(), page)
    except OSError as error:
        raise Refused("Cannot write", f"{file} cannot be written: {error.strerror}.") from error
    runs, findings = sum(part.chapter.stats.runs for part in report.parts), len(report.findings)
    if as_json:
        print_json(
            {"path": str(file), "runs": runs, "findings": findings, "warnings": report.warnings}
        )
    else:
        say(f"Wrote {file}: {several(findings, 'finding')} from {several(runs, 'run')}.")
