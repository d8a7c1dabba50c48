"""The flags that say how to read a file of past runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from waypost.adapters.inbound.cli.options import settings, together

if TYPE_CHECKING:
    from waypost.adapters.outbound.importers.reading import History

FILE = click.Path(exists=True, path_type=Path)

history_options = together(
    click.option("--run-column", "run", metavar="HEADING", help="A CSV's column of run ids."),
    click.option("--action-column", "action", metavar="HEADING", help="Its column of actions."),
    click.option(
        "--timestamp-column", "timestamp", metavar="HEADING", help="Its column of times, or 'none'."
    ),
    click.option(
        "--outcome-column", "outcome", metavar="HEADING", help="Its column of outcomes, or 'none'."
    ),
    click.option(
        "--start-column", "start", metavar="HEADING", help="Its column of start times, or 'none'."
    ),
    click.option(
        "--lifecycle-column",
        "lifecycle",
        metavar="HEADING",
        help="Its column that says start or complete, or 'none'.",
    ),
    click.option(
        "--split-shell", is_flag=True, help="Name shell calls by what they do: Bash:test."
    ),
    click.option("--skip-bad-lines", is_flag=True, help="Skip lines that are not JSON."),
    click.option(
        "--dates",
        type=click.Choice(["day-first", "month-first"]),
        help="How to read 01/02/2025, where the file does not show it.",
    ),
)


def read_files(paths: Sequence[Path], flags: dict[str, Any], agents: bool = False) -> History:
    """Read files of past runs. With `agents`, they were found for this project and not named."""
    from waypost.adapters.outbound.importers.activities import Activities
    from waypost.adapters.outbound.importers.reading import read_history
    from waypost.adapters.outbound.importers.source import Options

    given = settings()
    roles = ("run", "action", "timestamp", "outcome", "start", "lifecycle")
    options = Options(
        {role: flags[role] for role in roles if flags[role]},
        flags["dates"],
        given.limits,
        Activities(given.shell_commands),
        flags["split_shell"] or agents,
        flags["skip_bad_lines"],
        Path(given.project) if agents else None,
    )
    return read_history(paths, options, agents)
