"""The events that only a workflow has.

An `instance` names a step for one item of a loop, such as `code[2]`. A plain workflow leaves it
empty.
"""

from typing import Literal

from msgspec import Struct, field

from waypost.domain.code import Code
from waypost.domain.core.events import Bookkeeping, Cost, Event
from waypost.domain.core.vocabulary import Result
from waypost.domain.expressions.tree import Json

CheckResult = Literal["passed", "failed", "unverified"]


class Setting(Struct, frozen=True, omit_defaults=True):
    """The project's settings that a run's expressions and limits use, fixed when it starts."""

    run_id: str = ""
    run_dir: str = ""
    max_items: int = 10_000
    max_output_bytes: int = 100_000


class PlanSet(Event, frozen=True):
    """The run's options for skipping steps were set. `servers` is null if the caller listed
    none."""

    strict: bool = False
    servers: tuple[str, ...] | None = None


class InputsGiven(Event, frozen=True):
    """The run received its inputs, with their defaults filled in."""

    setting: Setting
    inputs: dict[str, Json] = field(default_factory=dict)


class ContextDeclared(Event, frozen=True):
    """The caller said that it has this context."""

    names: tuple[str, ...]


class InstructionsFetched(Event, frozen=True):
    """A bot's agent read the instructions of the current action."""

    step: str


class ProjectConfirmed(Event, frozen=True):
    """The person confirmed where the work goes. This applies to the rest of the run."""


class StepReady(Bookkeeping, frozen=True):
    """A step became ready, and is waiting for an agent to take it."""

    step: str
    instance: str = ""
    feedback: str = ""


class OutputGiven(Bookkeeping, frozen=True):
    """A step produced an output. It takes effect once the step has passed its check or gate."""

    step: str
    instance: str = ""
    output: Json = None
    cost: Cost | None = None
    exit_code: int | None = None
    code: Code | None = None
    """The version of the code when the step's command started."""


class CheckStarted(Event, frozen=True):
    """The agent reported a step as done, and waypost started the step's check."""

    step: str
    note: str = ""
    instance: str = ""
    again: bool = False
    """The check is being repeated, because the files have changed since it last started."""


class CheckFinished(Event, frozen=True):
    """A step's check ended, or was not allowed to run."""

    step: str
    result: CheckResult
    output: str = ""
    instance: str = ""
    code: Code | None = None
    """The version of the code when the check started."""


class StepDeferred(Bookkeeping, frozen=True):
    """A gate or an early success is waiting for the kept checks to run again."""

    step: str
    instance: str
    note: str = ""


class KeptCheckStarted(Event, frozen=True):
    """The files have changed since a step with `keep` passed, so it is checked again."""

    step: str
    instance: str


class KeptCheckFinished(Event, frozen=True):
    """A kept check ended."""

    step: str
    instance: str
    result: CheckResult
    output: str = ""
    code: Code | None = None
    """The version of the code when the check started."""


class GateWaived(Event, frozen=True):
    """A step's approval is not needed, because its author's condition is false."""

    step: str
    instance: str
    reason: str


class GroupStarted(Bookkeeping, frozen=True):
    """A group started. It may be a loop over `items`, or another playbook with its `inputs`."""

    step: str
    instance: str
    items: tuple[Json, ...] | None = None
    inputs: dict[str, Json] | None = None


class GroupStopped(Bookkeeping, frozen=True):
    """The instance `by` stopped a group (or the run, if `step` is empty) from starting more steps.

    The result is `passed` only for an early success. `goto` is a route that leads out of the group.
    """

    step: str
    instance: str
    by: str
    reason: str = ""
    result: Result = "failed"
    goto: str = ""


class GroupEnded(Bookkeeping, frozen=True):
    """A group, a loop or a used playbook ended."""

    step: str
    instance: str
    result: Result
    note: str = ""


class GroupResumed(Bookkeeping, frozen=True):
    """A group was reopened so that one of its steps can be redone. Its other finished steps are
    kept."""

    step: str
    instance: str
    by_rule: bool = False
    """True if a kept check failed. Otherwise a person asked for it, and its route counts are
    reset."""


class RoundStarted(Bookkeeping, frozen=True):
    """A step with `until` started a round."""

    step: str
    instance: str
    round: int


class RouteTaken(Bookkeeping, frozen=True):
    """A failed step's route sent the run to the step `goto`, with `feedback` about the failure."""

    step: str
    instance: str
    goto: str
    feedback: str = ""


class StepsReopened(Bookkeeping, frozen=True):
    """A step was reopened, along with every step that depends on it."""

    step: str
    instance: str
    feedback: str = ""


class BranchChosen(Event, frozen=True):
    """The run is to be done in a worktree, on a new branch."""

    branch: str
    commit: str = ""


class RunMoved(Event, frozen=True):
    """The work folder is now the run's worktree on `branch`, or else another checkout."""

    folder: str
    run_dir: str
    code: Code
    branch: str = ""


class DriverJoined(Event, frozen=True):
    """`waypost run` started to drive the run. `driver` identifies its process."""

    driver: str


class DriverLeft(Event, frozen=True):
    """`waypost run` stopped before the run ended. `code` is the version of the files that it
    left."""

    driver: str
    reason: str
    code: Code | None = None


class WorktreeOpened(Bookkeeping, frozen=True):
    """An isolated step or item was given a worktree."""

    step: str
    instance: str
    name: str
    folder: str
    code: Code | None = None


class MergeRequested(Bookkeeping, frozen=True):
    """An isolated step or item is done, and is queued to be merged back."""

    step: str
    instance: str
    note: str = ""


class MergeFinished(Bookkeeping, frozen=True):
    """Isolated work was merged back, unless there is a `problem`."""

    step: str
    instance: str
    problem: str = ""
