"""What a rule is given, and what it gives back."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from waypost.domain.core.definition import Definition, Outline
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Step
from waypost.projections.statistics.intervals import of_rate
from waypost.projections.statistics.totals import OTHER, StepTotals, Totals

RARE = 0.02
"""What happens less often than this is no finding."""


class Finding(Struct, frozen=True, kw_only=True):
    topic: str
    step: str | None
    figure: str
    """The one number to remember. `measure` says what it counts."""

    measure: str
    headline: str
    evidence: str
    suggestion: str
    edit: str = ""
    """The line to write in the definition, where there is one."""

    weight: float
    """From 0 to 1, for ordering only."""


class Case(Struct, frozen=True, dict=True):
    totals: Totals
    definition: Definition | None
    """The version that last ran, unless its pinned definition is damaged."""

    stalled: Mapping[str, int] = {}
    """Open runs that have gone quiet, by the step at which they stand."""

    current: Totals | None = None
    """The part of `totals` that is of the current version, if there have been others."""

    open_waits: list[tuple[str, float]] = []
    """The oldest waits that nobody has answered: each one's step and milliseconds."""

    changes: list[tuple[datetime, str]] = []
    """When each digest took over, the latest last."""

    enforced: bool = False
    """The latest run was under enforce, so there is no point in advising that."""

    @property
    def outline(self) -> Outline:
        return self.definition.outline if self.definition else Outline({}, {})

    @property
    def observed_only(self) -> bool:
        """No step is written and none was recommended, so the runs were on no process."""
        return bool(self.definition) and not self.outline.stages and not self.totals.eligible

    @cached_property
    def steps(self) -> dict[str, StepTotals]:
        """The steps that an edit could still concern. Only a catalog has unwritten ones."""
        written = self.outline.stages
        anything = self.totals.kind == "catalog" or not written
        return {
            name: step
            for name, step in self.totals.steps.items()
            if name != OTHER and (anything or name in written)
        }

    def worst(self, score: Callable[[StepTotals], float]) -> tuple[str, StepTotals] | None:
        """The step with the highest score, if any has one above zero."""
        found = max(self.steps.items(), key=lambda item: score(item[1]), default=None)
        return found if found and score(found[1]) > 0 else None

    def written(self, name: str) -> Step | None:
        """A playbook's or a bot's step, whose keys a suggestion can name."""
        process = self.definition
        if isinstance(process, Process) and name in process.nodes:
            return process.nodes[name].step
        return None


def weigh(gravity: float, hits: int, trials: int) -> float:
    """Use the least that the share is likely to be, so that one run in two is not half of all."""
    interval = of_rate(min(hits, trials), trials)
    return round(gravity * (0.25 + 0.75 * interval[0]), 4) if interval else 0.0


def commonest(counts: Mapping[str, int]) -> tuple[str, int]:
    named = [item for item in counts.items() if item[0] != OTHER]
    return max(named, key=lambda item: item[1], default=("", 0))
