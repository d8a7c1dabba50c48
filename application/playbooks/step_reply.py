"""The shape of the reply that hands out a step, says why the run waits, or sums it up."""

from typing import Literal

from msgspec import Struct

from waypost.application.runs.replies import RunLine
from waypost.application.workflows.waiting import WaitingFor
from waypost.domain.core.vocabulary import Evidence, Outcome, Result
from waypost.domain.expressions.tree import Schema

Status = Literal["step", "waiting", "closed", "finished"]


class StepView(Struct, frozen=True, omit_defaults=True):
    id: str
    phase: str
    position: int
    required: bool
    missing_context: tuple[str, ...]
    prompt: str
    optional_context: tuple[str, ...] = ()
    unmet_dependencies: tuple[str, ...] = ()
    feedback: str = ""
    """Why the run came back to this step."""

    checked_by: tuple[str, ...] = ()
    needs_approval: bool = False
    instance: str = ""
    returns: Schema | None = None


class Closed(Struct, frozen=True):
    id: str
    result: Result
    evidence: Evidence


class Skipped(Struct, frozen=True):
    id: str
    reason: str


class Progress(Struct, frozen=True):
    done: int
    skipped: int
    total: int


class Summary(Struct, frozen=True):
    completed: list[str]
    skipped: list[str]
    execution_rate: int
    outcome: Outcome | None
    failed: list[str]


class StepReply(Struct, frozen=True, omit_defaults=True):
    run_id: str
    status: Status
    step: StepView | None
    skipped: list[Skipped]
    next_step: int
    progress: Progress
    message: str
    closed: Closed | None = None
    waiting_for: WaitingFor | None = None
    notices: tuple[str, ...] = ()
    unlocking_context: dict[str, list[str]] | None = None
    priors: str | None = None
    summary: Summary | None = None
    open_runs: tuple[RunLine, ...] = ()
    """The playbook's other open runs, if this call started a new one."""

    ticket: str = ""
    ready: list[str] | None = None
    """The instances that other workers could claim now."""

    outcome: Outcome | None = None
