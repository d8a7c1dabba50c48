"""The input and the output of a rule that looks for a finding."""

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
"""Anything that happens less often than this is not reported."""


class Finding(Struct, frozen=True, kw_only=True):
    topic: str
    step: str | None
    figure: str
    """The headline number. `measure` says what it counts."""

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
    """The number of idle open runs at each step."""

    current: Totals | None = None
    """The part of `totals` that belongs to the current version, if there have been others."""

    open_waits: list[tuple[str, float]] = []
    """The oldest unanswered waits, each as its step and its length in milliseconds."""

    changes: list[tuple[datetime, str]] = []
    """When each digest came into use, oldest first."""

    enforced: bool = False
    """The latest run was under enforce, so there is no point in recommending that mode."""

    @property
    def outline(self) -> Outline:
        return self.definition.outline if self.definition else Outline({}, {})

    @property
    def observed_only(self) -> bool:
        """Whether the runs followed no process: no step is defined and none was recommended."""
        return bool(self.definition) and not self.outline.stages and not self.totals.eligible

    @cached_property
    def steps(self) -> dict[str, StepTotals]:
        """The steps that an edit could affect. Only a catalog can have steps that it does not
        list."""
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
        """Return a playbook's or a bot's step, so that a suggestion can name its keys."""
        process = self.definition
        if isinstance(process, Process) and name in process.nodes:
            return process.nodes[name].step
        return None


def weigh(gravity: float, hits: int, trials: int) -> float:
    """Weight a finding by the lower bound of its rate, so that small samples count for less."""
    interval = of_rate(min(hits, trials), trials)
    return round(gravity * (0.25 + 0.75 * interval[0]), 4) if interval else 0.0


def commonest(counts: Mapping[str, int]) -> tuple[str, int]:
    named = [item for item in counts.items() if item[0] != OTHER]
    return max(named, key=lambda item: item[1], default=("", 0))
