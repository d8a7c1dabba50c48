"""A run's state for each step of the definition that it is pinned to."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from waypost.application.runs.replies import RunState
from waypost.application.workspace import Workspace
from waypost.domain.code import Code
from waypost.domain.core.run import Run
from waypost.domain.core.vocabulary import Evidence
from waypost.projections.runs.story import Story, tell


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
    story = tell(records)
    assert story is not None
    steps, digest = steps_of(story, aggregate.state, state), aggregate.state.definition.digest
    recorded = (getattr(record.event, "code", None) for record in reversed(records))
    code = next(filter(None, recorded), None)
    return Replay(**asdict(state), digest=digest, steps=steps, code=code)


def steps_of(story: Story, run: Run, state: RunState) -> list[StepState]:
    steps = {name: StepState(name, stage) for name, stage in run.definition.outline.stages.items()}

    def step(name: str) -> StepState:
        return steps.setdefault(name, StepState(name))  # an agent may name steps of its own

    for name, closed in story.last_done.items():
        done = step(name)
        done.state, done.evidence, done.note = closed.result, closed.evidence, closed.note
        done.times = story.times_done[name]
        if closed.result == "passed" and run.has_ahead(name):
            done.state, done.evidence = "reopened", None
    for name, reason in state.skip_reasons.items():
        step(name).state, step(name).evidence, step(name).note = "skipped", None, reason
    for visit in story.summary.visits.open.values():
        if visit.step:
            step(visit.step).state, step(visit.step).evidence = "in hand", None
    return list(steps.values())
