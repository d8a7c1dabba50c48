"""The report of a run's state when its driver stopped."""

from typing import Literal

from msgspec import Struct

from waypost.application.driving.ledger import Ledger
from waypost.application.driving.worktrees import Worktree
from waypost.application.runs.update import RunUpdate
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.flow.outcomes import endings, left_failed
from waypost.domain.workflow.state import Workflow

Status = Literal["finished", "waiting", "paused", "interrupted"]
"""A run is `waiting` for a person, and `paused` by a fault or by its budget."""


class Stop(Struct, frozen=True):
    status: Status
    reason: str = ""


class StepResult(Struct, frozen=True):
    id: str
    result: Literal["passed", "failed", "skipped"]
    output: Json
    note: str


class Report(Struct, frozen=True):
    run_id: str
    success: bool
    status: Status
    outcome: Outcome | None
    message: str
    """Why it did not succeed."""
    steps: list[StepResult]
    """The instances that have ended, in the written order."""
    waiting: list[str]
    cost_usd: float | None
    folder: str
    branch: str | None
    """Where the work is committed, if the run has a worktree."""
    unmerged: list[str]
    """The folders of isolated steps whose work was kept because it is not merged."""


def report_of(
    update: RunUpdate[Workflow], stop: Stop, ledger: Ledger, branch: str, unmerged: list[Worktree]
) -> Report:
    run, steps = update.run, []
    for ending in endings(run):
        key, output, note = ending.instance.key, ending.output, ending.note
        # a plain workflow's state keeps no notes
        if run.definition.is_plain and ending.result == "passed":
            output = note = ledger.notes.get(key, "")
        steps.append(StepResult(key, ending.result, output, note))
    reason = stop.reason
    is_over = run.finished and not run.outcome_check
    if is_over:
        failed = [] if run.outcome == "success" else left_failed(run)
        reason = (
            ledger.verdict
            or run.reason
            or "".join(f"'{e.instance.key}' failed. {e.note}" for e in failed[:1])
        )
    return Report(
        update.run_id,
        run.outcome == "success",
        "finished" if is_over else stop.status,
        run.outcome,
        reason,
        steps,
        [visit.instance.key for visit in run.visits() if visit.waiting],
        ledger.usd,
        run.folder,
        branch or None,
        [each.folder for each in unmerged],
    )
