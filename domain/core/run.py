"""What the four aggregates have in common: a run starts, takes steps, and finishes."""

from typing import ClassVar, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from waypost.domain.code import Code, CodeWanted
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import (
    ActionClosed,
    ActionOpened,
    Event,
    OutcomeSet,
    RecommendationFollowed,
    RecommendationIgnored,
    RunFinished,
    RunReopened,
    StepSkipped,
)
from waypost.domain.core.vocabulary import Mode, Outcome, Source


class Run(Struct, frozen=True, kw_only=True):
    """The state of a run: a fold over its own events. Each aggregate adds fields to it."""

    definition: Definition
    mode: Mode
    task: str = ""
    rules: int = 1
    folder: str = ""
    """The work folder, if waypost can see it."""
    code: Code | None = None
    """The version of the code when the run started. None if the run is not tied to code."""
    asked_on: Code | None = None
    """The code in the work folder when a person was last asked."""
    step: str | None = None
    finished: bool = False
    outcome: Outcome | None = None
    outcome_by: Source | None = None

    def has_ahead(self, step: str) -> bool:
        """Whether a step is still to come, so that an earlier close or skip of it no longer
        counts."""
        return False


class Command(Struct, frozen=True, omit_defaults=True, kw_only=True, tag_field="command"):
    """A caller's inputs. They are stored with the first event that they cause."""

    looked_up: ClassVar[tuple[str, ...]] = ()
    """The fields that waypost fills in itself. A repeated request may differ in them."""

    code: Code | None = None
    """The current version of the code. It is looked up only after the rules raise `CodeWanted`."""

    isolated_code: dict[str, Code] = {}
    """The same for isolated steps' worktrees, by folder."""


def with_code(command: Command, wanted: CodeWanted, code: Code | None) -> Command:
    if wanted.worktree and code:
        return replace(command, isolated_code=command.isolated_code | {wanted.worktree: code})
    return replace(command, code=code)


class Finish(Command, frozen=True, tag="finish"):
    outcome: Outcome
    reason: str = ""
    by: Source | None = None
    looked_up = ("by",)

    def is_overruled(self, run: Run) -> bool:
        return self.by == "agent" and run.outcome_by in ("command", "person")


R = TypeVar("R", bound=Run)


def evolve(run: R, event: Event) -> R:
    """Fold the core events. An aggregate's own fold ends by calling this."""
    match event:
        case ActionOpened(step):
            return replace(run, step=step)
        case ActionClosed(step) | StepSkipped(step) if step == run.step:
            return replace(run, step=None)
        case RunFinished(outcome, by=by):
            return replace(run, finished=True, outcome=outcome, outcome_by=by, step=None)
        case OutcomeSet(outcome, _, by):
            return replace(run, outcome=outcome, outcome_by=by)
        case RunReopened():
            return replace(run, finished=False, outcome=None, outcome_by=None)
    return run


def finish(run: Run, command: Finish) -> list[Event]:
    """End a run, or set the outcome of one that has already ended."""
    if not run.finished:
        return [RunFinished(command.outcome, command.reason, by=command.by)]
    vouches = command.by == "person" and run.outcome_by != "person"
    if command.is_overruled(run) or (run.outcome == command.outcome and not vouches):
        return []
    return [OutcomeSet(command.outcome, command.reason, command.by)]


def require_open(run: Run) -> None:
    if run.finished:
        raise Refused(
            "Run finished",
            f"This run of '{run.definition.name}' has finished. Start a new one to do more.",
        )


def judge(run: Run, recommended: tuple[str, ...], taken: str) -> list[Event]:
    """Return the event that says whether a move followed the recommendation, if there was one."""
    if run.mode is Mode.OBSERVE or not recommended:
        return []
    verdict = RecommendationFollowed if taken in recommended else RecommendationIgnored
    return [verdict(recommended, taken)]
