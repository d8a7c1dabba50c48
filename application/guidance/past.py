"""A run as another program recorded it."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from waypost.domain.core.errors import Refused
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.guided.commands import PastStep


class PastRun(Struct, gc=False):
    source: str
    """Its id in the file."""

    where: str
    """The file and line where it starts."""

    steps: list[PastStep]
    outcome: Outcome | None = None
    times: list[datetime] | None = None
    """When each step was taken, if that is known of all."""


def merged(runs: Iterable[PastRun]) -> list[PastRun]:
    """Of several copies of one run, keep the fullest. They must agree as far as they go."""
    fullest: dict[str, PastRun] = {}
    for run in runs:
        other = fullest.setdefault(run.source, run)
        if other is not run:
            actions = [step.action for step in other.steps]
            require_agreement(run, actions, other.outcome, f"the copy at {other.where}")
            fullest[run.source] = max(other, run, key=lambda r: (len(r.steps), bool(r.outcome)))
    return list(fullest.values())


def require_agreement(run: PastRun, actions: list[str], outcome: Outcome | None, of: str) -> None:
    for n, (step, action) in enumerate(zip(run.steps, actions, strict=False), 1):
        if step.action != action:
            raise _differs(run, of, f"step {n} is '{step.action}' here and '{action}' there")
    if len(run.steps) == len(actions) and outcome and run.outcome not in (None, outcome):
        raise _differs(run, of, f"its outcome is {run.outcome} here and {outcome} there")


def _differs(run: PastRun, of: str, how: str) -> Refused:
    return Refused(
        "Run differs",
        f"{run.where}: The run '{run.source}' differs from {of}: {how}. "
        "Give it another id, or import it under another --name.",
        source=run.source,
    )
