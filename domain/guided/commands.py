"""The commands of a guided run.

`odds` holds the priors at the time of the call. It is stored with the command, so that the same
decision can be made again after the priors have changed.
"""

from msgspec import Struct

from waypost.domain.core.events import Cost, Paid
from waypost.domain.core.run import Command, Finish
from waypost.domain.core.vocabulary import Evidence, Outcome, Result
from waypost.domain.guided.events import ModelReplied


class Odds(Struct, frozen=True, array_like=True):
    action: str
    probability: float
    interval: tuple[float, float]
    observations: int
    out_of: int
    support: int
    """How often the action directly followed the last step, whatever came before that."""

    succeeded: int = 0
    judged: int = 0
    """Of the runs that took this action, how many are known to have succeeded or failed."""


class Begin(Command, frozen=True, tag="begin"):
    """Start a run."""

    odds: tuple[Odds, ...] = ()
    looked_up = ("odds",)


class Report(Command, frozen=True, tag="report"):
    """Report the step that was just done."""

    action_type: str
    tool: str = ""
    result: Result = "passed"
    note: str = ""
    cost: Cost | None = None
    duration_ms: float | None = None
    is_done: bool = False
    evidence: Evidence = "claimed"
    retries: int = 0
    tool_result: str | None = None
    odds: tuple[Odds, ...] = ()
    looked_up = ("odds",)


class Declare(Command, frozen=True, tag="declare"):
    """Record a model's reply before its tool runs. A `Report` follows once it has."""

    turn: ModelReplied


class RecordFailedTurn(Command, frozen=True, tag="record_failed_turn"):
    """Record what was paid for a model's turn that gave no answer."""

    reason: str
    paid: Paid


class Reopen(Command, frozen=True, tag="reopen"):
    """Go on with a run that was abandoned."""


class PastStep(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    action: str
    result: Result = "passed"
    duration_ms: float | None = None
    cost: Cost | None = None
    does: tuple[str, ...] = ()
    key: str = ""
    """A digest of the ids that the other program gave it, used to detect duplicates."""
    tool: str = ""
    """The tool's own name, if `action` is more specific."""
    measured: bool = False


class Import(Command, frozen=True, tag="import"):
    """Add steps that were taken elsewhere, and finish."""

    steps: tuple[PastStep, ...]
    outcome: Outcome | None = None
    readers: int = 1
    """The version of the importers. Version 1 misread some files."""


GuidedCommand = Begin | Report | Declare | RecordFailedTurn | Reopen | Import | Finish
