"""The flags that say how to read a file of past runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from waypost.adapters.inbound.cli.options import settings, together

if TYPE_CHECKING:
    from waypost.application.guidance.past import PastRun

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

history_options = together(
    click.option("--run-column", "run", metavar="HEADING", help="A CSV's column of run ids."),
    click.option("--action-column", "action", metavar="HEADING", help="Its column of actions."),
    click.option("--timestamp-column", "timestamp", metavar="HEADING", help="Or 'none'."),
    click.option("--outcome-column", "outcome", metavar="HEADING", help="Or 'none'."),
    click.option(
        "--dates",
        type=click.Choice(["day-first", "month-first"]),
        help="How to read 01/02/2025, where the file does not show it.",
    ),
)


def read_files(paths: Sequence[Path], flags: dict[str, Any]) -> tuple[list[PastRun], list[str]]:
    from waypost.adapters.outbound.importers.reading import read_history
    from waypost.adapters.outbound.importers.source import Options

    columns = {role: name for role, name in flags.items() if name and role != "dates"}
    return read_history(paths, Options(columns, flags["dates"], settings().limits))
