"""The events that only a workflow has.

An `instance` names one item's turn at a step, such as `code[2]`. A plain workflow leaves it empty.
"""

from typing import Literal

from msgspec import Struct, field

from waypost.domain.code import Code
from waypost.domain.core.events import Bookkeeping, Cost, Event
from waypost.domain.core.vocabulary import Result
from waypost.domain.expressions.tree import Json

CheckResult = Literal["passed", "failed", "unverified"]


class Setting(Struct, frozen=True, omit_defaults=True):
    """What a run's expressions and limits take from the project in which it started."""

    run_id: str = ""
    run_dir: str = ""
    max_items: int = 10_000
    max_output_bytes: int = 100_000


class PlanSet(Event, frozen=True):
    """How steps are skipped in this run. `servers` is None if the caller did not list them."""

    strict: bool = False
    servers: tuple[str, ...] | None = None


class InputsGiven(Event, frozen=True):
    """The run's inputs, with their defaults filled in."""

    setting: Setting
    inputs: dict[str, Json] = field(default_factory=dict)


class ContextDeclared(Event, frozen=True):
    """The caller said that it has this context."""

    names: tuple[str, ...]


class InstructionsFetched(Event, frozen=True):
    """A bot's agent read the instructions of the current action."""

    step: str


class ProjectConfirmed(Event, frozen=True):
    """The person confirmed where the work goes. It holds for the rest of the run."""


class StepReady(Bookkeeping, frozen=True):
    """An agent's step had its turn, and waits for someone to take it."""

    step: str
    instance: str = ""
    feedback: str = ""


class OutputGiven(Bookkeeping, frozen=True):
    """What a step produced. It counts once the step has passed its check or its gate."""

    step: str
    instance: str = ""
    output: Json = None
    cost: Cost | None = None
    exit_code: int | None = None
    code: Code | None = None
    """What its command began on."""


class CheckStarted(Event, frozen=True):
    """The agent says that a step is done, and waypost sets out to see for itself."""

    step: str
    note: str = ""
    instance: str = ""
    again: bool = False
    """The files have changed since its last check began."""


class CheckFinished(Event, frozen=True):
    """A step's check ended, or was not allowed to run."""

    step: str
    result: CheckResult
    output: str = ""
    instance: str = ""
    code: Code | None = None
    """What it began on."""


class StepDeferred(Bookkeeping, frozen=True):
    """A gate or an early success waits until the kept checks have been run again."""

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
    """What it began on."""


class GateWaived(Event, frozen=True):
    """A step's approval is not needed, because its author's condition is false."""

    step: str
    instance: str
    reason: str


class GroupStarted(Bookkeeping, frozen=True):
    """A group of steps began, or a loop over `items`, or another playbook with its `inputs`."""

    step: str
    instance: str
    items: tuple[Json, ...] | None = None
    inputs: dict[str, Json] | None = None


class GroupStopped(Bookkeeping, frozen=True):
    """Nothing new starts in a group, or with no `step` in the run, because of the instance `by`.

    Only an early success has the result `passed`. `goto` is a route that leads out of the group.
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
    """A step in this group is to be done again. What else was finished in it stands."""

    step: str
    instance: str
    by_rule: bool = False
    """A kept check failed. Otherwise a person asked, and the counts of its routes start afresh."""


class RoundStarted(Bookkeeping, frozen=True):
    """A step that repeats until a condition holds began a round."""

    step: str
    instance: str
    round: int


class RouteTaken(Bookkeeping, frozen=True):
    """A failed step's route led to the step `goto`, which is told why."""

    step: str
    instance: str
    goto: str
    feedback: str = ""


class StepsReopened(Bookkeeping, frozen=True):
    """A step is to be done again, and so is all that depends on it."""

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
    """`waypost run` began to drive the run, in the process `driver`."""

    driver: str


class DriverLeft(Event, frozen=True):
    """`waypost run` stopped before the run's end, and left the files as `code`."""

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
    """An isolated step or item is done, and waits for its turn to be merged back."""

    step: str
    instance: str
    note: str = ""


class MergeFinished(Bookkeeping, frozen=True):
    """Isolated work was merged back, unless there is a `problem`."""

    step: str
    instance: str
    problem: str = ""
