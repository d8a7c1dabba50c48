"""A run as another program recorded it."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from waypost.domain.core.errors import Refused
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.guided.commands import PastStep

RESPOND = "respond"
"""The action of a model's turn that calls no tool."""


class PastRun(Struct, gc=False):
    source: str
    """Its id in the file."""

    where: str
    """The file and line where it starts."""

    steps: list[PastStep]
    outcome: Outcome | None = None
    times: list[datetime] | None = None
    """When each step was taken, if that is known for every step."""

    parent: str = ""
    """The session of which it is a subagent."""

    is_branch: bool = False
    is_part: bool = False
    """Other files may hold other steps of it, as when a collector rotates its file."""

    formerly: str = ""
    """The id under which 0.1.0 imported these records, if it read them differently."""

    recovered: int = 0
    """How many of the steps 0.1.0 overlooked."""

    @property
    def is_keyed(self) -> bool:
        return any(step.key for step in self.steps)

    def marks(self, n: int) -> tuple[object, ...]:
        """Return what identifies a step in the log: its key, or else its time and tool."""
        step = self.steps[n]
        return (step.key, (self.times[n], tool_of(step))) if self.times else (step.key,)

    def only(self, places: Sequence[int]) -> "PastRun":
        times = self.times and [self.times[n] for n in places]
        return replace(self, steps=[self.steps[n] for n in places], times=times)


def tool_of(step: PastStep) -> str:
    """A step's name without the suffix from the table of shell commands, which can change."""
    return step.tool or step.action


def merged(runs: Iterable[PastRun], doubts: list[str] | None = None) -> list[PastRun]:
    """Keep the longest of several copies of one run.

    The copies must agree where they overlap. If a `doubts` list is given, a conflict is noted
    there.
    """
    fullest: dict[str, PastRun] = {}
    for run in runs:
        other = fullest.setdefault(run.source, run)
        if other is not run:
            actions = [tool_of(step) for step in other.steps]
            try:
                require_agreement(run, actions, other.outcome, f"the copy at {other.where}")
            except Refused as refusal:
                if doubts is None:
                    raise
                doubts.append(refusal.message)
            fullest[run.source] = max(other, run, key=lambda r: (len(r.steps), bool(r.outcome)))
    return list(fullest.values())


def require_agreement(run: PastRun, actions: list[str], outcome: Outcome | None, of: str) -> None:
    for n, (step, action) in enumerate(zip(run.steps, actions, strict=False), 1):
        if tool_of(step) != action:
            raise _differs(run, of, f"step {n} is '{tool_of(step)}' here and '{action}' there")
    if len(run.steps) == len(actions) and outcome and run.outcome not in (None, outcome):
        raise _differs(run, of, f"its outcome is {run.outcome} here and {outcome} there")


def _differs(run: PastRun, of: str, how: str) -> Refused:
    return Refused(
        "Run differs",
        f"{run.where}: The run '{run.source}' differs from {of}: {how}. "
        "Give it another id, or import it under another --name.",
        source=run.source,
    )
