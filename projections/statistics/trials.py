"""An experiment's runs, in the order of their starts."""

from datetime import datetime

from msgspec import field

from waypost.domain.core.events import Arm, Draw
from waypost.projections.runs.summary import RunSummary
from waypost.projections.statistics.results import Results
from waypost.projections.tables import Row

VARIANT, KNOWN, SUCCESS = 1, 2, 4


class Trial(Row):
    started_at: datetime | None = None
    stopped_at: datetime | None = None
    adopted: bool = False
    runs: bytearray = field(default_factory=bytearray)
    """One byte for each run, made of the bits VARIANT, KNOWN and SUCCESS."""

    arms: dict[Arm, Results] = field(
        default_factory=lambda: {"current": Results(), "variant": Results()}
    )

    listed: int = 0

    def add_run(self, draw: Draw) -> int:
        self.listed += draw.is_listed
        self.runs.append(VARIANT * (draw.arm == "variant"))
        return len(self.runs) - 1

    def add_ending(self, run: RunSummary, times: int) -> None:
        """Count an ending. An abandoned run is a failure, so an arm gains nothing by dropping bad
        runs."""
        assert run.draw
        self.arms[run.draw.arm].add(run, times)
        outcome = KNOWN | SUCCESS * (run.outcome == "success") if run.outcome and times > 0 else 0
        self.runs[run.place] = self.runs[run.place] & VARIANT | outcome


def key_of(definition: str, number: int, place: int | None = None) -> str:
    return f"{definition}\n{number}" + ("" if place is None else f"\n{place}")
