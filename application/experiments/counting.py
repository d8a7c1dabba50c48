"""Counting an experiment's runs in start order, up to the first whose outcome is unknown."""

from datetime import datetime
from typing import Self

from waypost.projections.runs.overview import Overview
from waypost.projections.statistics.betting import Betting
from waypost.projections.statistics.trials import KNOWN, SUCCESS, VARIANT, key_of


class Count:
    """An incremental count. It starts again only if a counted outcome is corrected."""

    def __init__(self, playbook: str, number: int) -> None:
        self._key = playbook, number
        self.betting = Betting()
        self.counted = bytearray()
        self.waiting_on: str | None = None

    def caught_up(self, overview: Overview, settled_before: datetime) -> Self:
        trial = overview.trials.get(key_of(*self._key))
        runs = trial.runs if trial else bytearray()
        if not runs.startswith(self.counted):
            self.betting, self.counted = Betting(), bytearray()
        self.waiting_on = None
        for place in range(len(self.counted), len(runs)):
            if not runs[place] & KNOWN:
                run = overview.runs.get(overview.drawn.get(key_of(*self._key, place)) or "")
                if run and run.started_at > settled_before:
                    self.waiting_on = run.run_id
                    break
            self.counted.append(runs[place])
            add(self.betting, runs[place])
        return self


def add(betting: Betting, run: int) -> None:
    betting.add(bool(run & VARIANT), bool(run & SUCCESS))
