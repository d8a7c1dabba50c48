"""What `audit` and `restore` share: printing problems, one to a line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from waypost.adapters.inbound.cli.output import say

if TYPE_CHECKING:
    from waypost.application.audit.streams import LogProblem

SHOWN = 100


def show_problems(problems: Sequence[LogProblem]) -> None:
    for problem in problems[:SHOWN]:
        where = (
            f"{problem.run_id}, version {problem.version}: " if problem.run_id is not None else ""
        )
        say(where + problem.message, "red")
    if len(problems) > SHOWN:
        say(f"{len(problems) - SHOWN:,} more problems are in --json.", "dim")
