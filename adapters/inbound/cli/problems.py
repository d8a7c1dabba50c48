"""What `audit` and `restore` share: naming what is wrong, a line for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from waypost.adapters.inbound.cli.output import say

if TYPE_CHECKING:
    from waypost.application.audit.streams import Flaw

SHOWN = 100


def show_flaws(flaws: Sequence[Flaw]) -> None:
    for flaw in flaws[:SHOWN]:
        where = f"{flaw.run_id}, version {flaw.version}: " if flaw.run_id is not None else ""
        say(where + flaw.message, "red")
    if len(flaws) > SHOWN:
        say(f"{len(flaws) - SHOWN:,} more problems are in --json.", "dim")
