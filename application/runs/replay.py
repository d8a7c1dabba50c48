"""A run's state laid over the definition that it is pinned to, step by step."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from waypost.application.runs.status import RunState
from waypost.application.workspace import Workspace
from waypost.domain.code import Code
from waypost.domain.core.vocabulary import Evidence
from waypost.projections.runs.story import tell


class StepState(Struct):
    step: str
    stage: str = ""
    state: Literal["passed", "failed", "skipped", "reopened", "in hand"] | None = None
    evidence: Evidence | None = None
    times: int = 0
    note: str = ""
    """The note of the last close, or the reason for a skip."""


class Replay(RunState, frozen=True, kw_only=True):
    digest: str
    steps: list[StepState]
    code: Code | None = None
    """The latest version of the code that the run had recorded."""


def replay(workspace: Workspace, state: RunState) -> Replay:
    aggregate, records = workspace.runs.history(state.run_id, state.version)
    definition = aggregate.state.definition
    steps = {name: StepState(name, stage) for name, stage in definition.outline.stages.items()}

    def step(name: str) -> StepState:
        return steps.setdefault(name, StepState(name))  # an agent may name steps of its own

    story = tell(records)
    assert story is not None
    for name, closed in story.last_done.items():
        done = step(name)
        done.state, done.evidence, done.note = closed.result, closed.evidence, closed.note
        done.times = story.times_done[name]
        if closed.result == "passed" and aggregate.state.has_ahead(name):
            done.state, done.evidence = "reopened", None
    for name, reason in state.skip_reasons.items():
        step(name).state, step(name).evidence, step(name).note = "skipped", None, reason
    for visit in story.summary.visits.open.values():
        if visit.step:
            step(visit.step).state, step(visit.step).evidence = "in hand", None
    recorded = (getattr(record.event, "code", None) for record in reversed(records))
    code = next(filter(None, recorded), None)
    return Replay(**asdict(state), digest=definition.digest, steps=list(steps.values()), code=code)
