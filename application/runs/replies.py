"""What callers are told about a run of any kind."""

from datetime import datetime
from typing import Any

from msgspec import Struct, field

from waypost.domain.core.run import Run
from waypost.domain.core.vocabulary import Kind, Mode, Outcome, Source
from waypost.projections.runs.story import Note, Story
from waypost.projections.runs.summary import RunSummary, Status


class NextCall(Struct, frozen=True):
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    when: str = ""


class Resumption(Struct, frozen=True):
    """The kind-specific part of how to continue a run."""

    next_call: NextCall | None
    prompt: str = ""
    details: dict[str, Any] = field(default_factory=dict)


class RunLine(Struct, frozen=True, kw_only=True):
    run_id: str
    kind: Kind
    definition: str
    task: str
    actor: str
    mode: Mode
    status: Status
    outcome: Outcome | None
    outcome_by: Source | None = None
    cost_usd: float | None = None
    current_step: str | None
    active_steps: list[str]
    waiting_for: str | None
    started_at: datetime
    last_at: datetime


class RunState(RunLine, frozen=True, kw_only=True):
    version: int
    completed: list[str]
    skipped: list[str]
    skip_reasons: dict[str, str]
    notes: list[Note]


class RunStatus(RunState, frozen=True, kw_only=True):
    prompt: str
    details: dict[str, Any]
    next_call: NextCall | None


class Listing(Struct, frozen=True):
    runs: list[RunLine]
    warnings: list[str] = []


class StatusReport(Struct, frozen=True):
    runs: list[RunStatus]
    other_runs: list[RunLine]
    message: str


class Finished(Struct, frozen=True):
    run_id: str
    outcome: Outcome | None
    message: str


def ask_outcome(run_id: str) -> NextCall:
    when = "now, with outcome 'success' or 'failure', whichever is true of the work"
    return NextCall("finish_run", {"run_id": run_id}, when)


def line_of(run: RunSummary, now: datetime) -> RunLine:
    return RunLine(**_line(run, now))


def _line(run: RunSummary, now: datetime) -> dict[str, Any]:
    return {
        "run_id": run.run_id,
        "kind": run.kind,
        "definition": run.definition,
        "task": run.task,
        "actor": run.actor,
        "mode": run.mode,
        "status": run.status(now),
        "outcome": run.outcome,
        "outcome_by": run.outcome_by,
        "cost_usd": run.cost.usd if run.cost else None,
        "current_step": run.step,
        "active_steps": run.visits.active_steps,
        "waiting_for": run.waiting_for,
        "started_at": run.started_at,
        "last_at": run.last_at,
    }


def state_of(story: Story, run: Run, now: datetime) -> RunState:
    return RunState(**state_fields(story, run, now))


def state_fields(story: Story, run: Run, now: datetime) -> dict[str, Any]:
    skipped = {step: why for step, why in story.skipped.items() if not run.has_ahead(step)}
    return _line(story.summary, now) | {
        "version": story.summary.version,
        "completed": [step for step in story.completed if not run.has_ahead(step)],
        "skipped": list(skipped),
        "skip_reasons": skipped,
        "notes": story.notes,
    }
