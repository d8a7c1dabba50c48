"""The tables of an export. A test checks that docs/export.md describes each column."""

from datetime import datetime
from typing import NamedTuple

SCHEMA_VERSION = 1
"""Columns may be added within a version. Removing one or changing its meaning raises it."""


class EventRow(NamedTuple):
    position: int
    run_id: str
    version: int
    type: str
    at: datetime | None
    actor: str
    channel: str
    data: str


class RunRow(NamedTuple):
    run_id: str
    definition: str
    kind: str
    digest: str
    mode: str
    task: str
    actor: str
    status: str
    outcome: str | None
    current_step: str | None
    stopped_at: str | None
    started_at: datetime
    last_at: datetime
    version: int
    done: int
    skipped: int
    eligible: int
    followed: int
    working_ms: float
    erased: bool
    outcome_by: str | None
    redone: int
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    experiment: int | None
    arm: str | None


class StepRow(NamedTuple):
    position: int
    run_id: str
    definition: str
    digest: str
    step: str
    stage: str | None
    result: str
    evidence: str | None
    actor: str
    started_at: datetime
    ended_at: datetime
    working_ms: float | None = None
    waited_ms: float | None = None
    retries: int = 0
    tool: str | None = None
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    note: str | None = None
    skipped_by: str | None = None
    instance: str | None = None
    attempt: int | None = None


class TransitionRow(NamedTuple):
    definition: str
    from_step: str | None
    to_step: str
    times: int


class AdherenceRow(NamedTuple):
    definition: str
    kind: str
    runs: int
    completion_rate: float | None
    eligible: int
    followed: int
    adherence: float | None
    interval_low: float | None
    interval_high: float | None
    skip_rate: float | None
    never_shown: int
    refused: int


class VersionRow(NamedTuple):
    definition: str
    version: int
    digest: str
    first_at: datetime
    runs: int
    success_rate: float | None
    interval_low: float | None
    interval_high: float | None
    on_agents_word: int
    unknown_outcomes: int
    rework_rate: float | None
    median_ms: float | None
    cost: float | None
    cost_per_success: float | None
    tokens: int | None


class PriorRow(NamedTuple):
    definition: str
    after: str | None
    action: str
    probability: float
    interval_low: float
    interval_high: float
    observations: int
    out_of: int


TABLES: dict[str, type] = {
    "events": EventRow,
    "runs": RunRow,
    "steps": StepRow,
    "transitions": TransitionRow,
    "adherence": AdherenceRow,
    "versions": VersionRow,
    "priors": PriorRow,
}
