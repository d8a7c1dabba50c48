"""The events that every kind of run shares.

Defaults are left out of the stored JSON, so a default is part of the store format. A new field
with a default is safe; any other change needs a new topic version.
"""

from typing import Any, Literal

from msgspec import Raw, Struct
from msgspec.structs import astuple

from waypost.domain.code import Code
from waypost.domain.core.vocabulary import Evidence, Kind, Mode, Outcome, Result, Source


class Event(Struct, frozen=True, omit_defaults=True):
    """A fact about one run."""


class Bookkeeping(Event, frozen=True):
    """An event that only the rules need. Readers can tell which steps were done without it."""


def is_amount(number: float) -> bool:
    """Whether a number can be a cost or a count of tokens. NaN and infinity cannot."""
    return 0 <= number < 2**53


class Cost(Struct, frozen=True, omit_defaults=True):
    """What a step cost. None means unknown, which is not zero."""

    usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __add__(self, other: "Cost | None") -> "Cost":
        """Add field by field. A sum is unknown only if both values are."""
        pairs = zip(astuple(self), astuple(other or Cost()), strict=True)
        return Cost(*(b if a is None else a + (b or 0) for a, b in pairs))


class Paid(Struct, frozen=True, omit_defaults=True):
    """The cost of a model's turn, attributed to the step that it asked for."""

    step: str
    cost: Cost | None = None
    duration_ms: float | None = None


class Holder(Struct, frozen=True, omit_defaults=True):
    """The worker that claimed a step."""

    worker: str = ""
    token: str = ""
    """Distinguishes a repeated claim from a new one."""
    driver: str = ""
    """The process that drives an agent through the step, if one does."""


class FileText(Struct, frozen=True):
    path: str
    """Relative to the project's folder."""
    text: str


Arm = Literal["current", "variant"]


class Draw(Struct, frozen=True, omit_defaults=True):
    """The arm that a run was assigned, and the number of the experiment."""

    experiment: int
    arm: Arm
    is_listed: bool = False
    """Whether the run's task came from a task list rather than from everyday work."""


class DefinitionPinned(Event, frozen=True):
    """A definition's parsed form, stored once in a stream of its own."""

    definition: str
    kind: Kind
    digest: str
    body: Raw


class RunStarted(Event, frozen=True):
    """A run started, pinned to one version of its definition (`digest`) and of the `rules`."""

    definition: str
    kind: Kind
    digest: str
    mode: Mode
    task: str = ""
    rules: int = 1
    folder: str = ""
    """The work folder, if waypost can see it."""
    code: Code | None = None
    draw: Draw | None = None


class RunFinished(Event, frozen=True):
    """A run ended. Its outcome is null if it is not known yet."""

    outcome: Outcome | None
    reason: str = ""
    by_rule: bool = False
    """The definition decided this outcome, not the caller."""
    after: tuple[str, ...] | None = None
    """As in `ActionClosed`."""
    code: Code | None = None
    by: Source | None = None


class OutcomeSet(Event, frozen=True):
    """The outcome of a run that had already finished became known."""

    outcome: Outcome
    reason: str = ""
    by: Source | None = None


class OutcomeCheckStarted(Event, frozen=True):
    """A playbook's outcome command started. `claimed` is the outcome that the agent reported."""

    claimed: Outcome | None = None


class OutcomeCheckFinished(Event, frozen=True):
    """The outcome command ended, or could not be run."""

    result: Literal["passed", "failed", "unverified"]
    output: str = ""


class ExperimentStarted(Event, frozen=True):
    """An experiment started. New runs get the `current` or the `variant` digest at random."""

    definition: str
    number: int
    current: str
    variant: str
    seed: str
    settle_seconds: float
    current_file: FileText
    variant_file: FileText


class ExperimentStopped(Event, frozen=True):
    """An experiment ended. New runs use the playbook's file, which is the variant if `adopted`."""

    definition: str
    number: int
    adopted: bool = False


class RunReopened(Event, frozen=True):
    """A finished run was reopened for more steps. `after` lists the last steps before it
    finished."""

    definition: str
    after: tuple[str, ...]


LACKS_PERMISSION = "permission"
"""Why a step is paused if its command needs a server with `--allow-verify`."""


class RunPaused(Event, frozen=True):
    """The run is paused until its caller makes a decision.

    With an `instance`, only that step is paused, and it resumes when its command starts.
    """

    reason: str
    step: str = ""
    instance: str = ""


class RunResumed(Event, frozen=True):
    """A paused run resumed."""


class RunErased(Event, frozen=True):
    """The key to the run's personal data was destroyed."""


class ActionOpened(Event, frozen=True):
    """A step was handed out. `missing` is context that it lacks, and `feedback` describes a failure
    that led to it.

    Where steps can overlap, each event about a step names its `instance`, such as `code[2]`.
    Without an `instance`, this step replaces any that was open.
    """

    step: str
    missing: tuple[str, ...] = ()
    feedback: str = ""
    instance: str = ""
    holder: Holder | None = None


class ActionClosed(Event, frozen=True):
    """A step ended. `duration_ms` is set only if it cannot be computed from the log's
    timestamps."""

    step: str
    result: Result
    evidence: Evidence
    note: str = ""
    outputs: tuple[str, ...] = ()
    cost: Cost | None = None
    duration_ms: float | None = None
    tool: str = ""
    retries: int = 0
    waited_ms: float | None = None
    instructions_fetched: bool = True
    instance: str = ""
    output: Any = None
    """The step's output, unless that is just its note."""
    exit_code: int | None = None
    attempt: int = 1
    """With an `instance`, the number of this attempt. Each item and round starts from 1."""
    after: tuple[str, ...] | None = None
    """The latest steps on this step's branch, if they differ from the run's latest steps."""
    code: Code | None = None
    """The version of the code when its command or check started."""
    does: tuple[str, ...] = ()
    """What an imported tool call did, in order, such as `edit`, `test` and `commit`."""
    measured: bool = False
    """The imported log gave both a start and an end, so a long duration is not idle time."""


class StepSkipped(Event, frozen=True):
    """A step was skipped, by a rule or by the caller."""

    step: str
    reason: str
    by: Literal["rule", "caller"]
    missing: tuple[str, ...] = ()
    instance: str = ""


class StepWithdrawn(Bookkeeping, frozen=True):
    """A ready or active step was cancelled. Its ticket and any approval are no longer valid."""

    step: str
    reason: str
    instance: str = ""


class LeaseRenewed(Bookkeeping, frozen=True):
    """The worker that holds a step showed that it is still active."""

    step: str
    instance: str = ""


class CommandStarted(Bookkeeping, frozen=True):
    """A process started a step's shell command. `again` means that an earlier try was
    interrupted."""

    step: str
    instance: str
    runner: str
    again: bool = False


class TimerSet(Bookkeeping, frozen=True):
    """A timer started, for a step's time limit or for its `pause`."""

    step: str
    instance: str
    seconds: float
    pause: bool = False


class TimerEnded(Bookkeeping, frozen=True):
    """A timer `fired`, or was no longer needed."""

    step: str
    instance: str
    fired: bool = False


class BehaviorCompleted(Event, frozen=True):
    """A stage ended."""

    stage: str


class Verdict(Event, frozen=True):
    """A move and what had been recommended. `shown` is false for an imported run."""

    recommended: tuple[str, ...]
    taken: str
    shown: bool = True
    source: Literal["definition", "learned"] = "definition"


class RecommendationFollowed(Verdict, frozen=True):
    """The caller took a recommended step."""


class RecommendationIgnored(Verdict, frozen=True):
    """The caller took a step that was not recommended."""


class DepartureRefused(Event, frozen=True):
    """The caller tried a move that the mode or a gate forbids."""

    error: str
    message: str
    attempted: str
    allowed: tuple[str, ...]
    paid: Paid | None = None


class ModelFailed(Event, frozen=True):
    """A model's turn cost money but gave no answer: it was refused, cut off or empty."""

    reason: str
    paid: Paid


Asked = Literal["gate", "cap", "unsettled"]


class ApprovalRequested(Event, frozen=True):
    """The run is waiting for a person: at a gate, at a cap, or because the files changed during
    every check."""

    step: str
    why: Asked
    note: str = ""
    instance: str = ""
    code: Code | None = None


Answered = Literal["terminal", "flag", "elicitation", "api", "console"]


class ApprovalGranted(Event, frozen=True):
    """A person approved a step, or gave the `answer` to a question."""

    step: str
    via: Answered
    instance: str = ""
    comment: str = ""
    answer: str = ""
    code: Code | None = None
    """The version of the code that the person was shown."""


class ApprovalStale(Event, frozen=True):
    """The files changed from `approved` to `code` between a person's approval and the step's
    close."""

    step: str
    instance: str
    approved: Code
    code: Code


class ApprovalRejected(Event, frozen=True):
    """A person rejected a step."""

    step: str
    via: Answered
    reason: str
    instance: str = ""
    answer: str = ""
    code: Code | None = None


class SessionJoined(Event, frozen=True):
    """A coding agent's session started or resumed this run, or was handed a step's `instance`."""

    session: str
    instance: str = ""
    subagent: str = ""


class ToolObserved(Event, frozen=True):
    """A hook saw the agent use a tool while the step was current."""

    step: str
    tool: str
    failed: bool = False
    detail: str = ""
    """The start of the tool's arguments and error, stored only if the project opts in."""
    instance: str = ""


class RequestAcknowledged(Event, frozen=True):
    """A call with a request id changed nothing. The id is stored so that a repeat does nothing
    too."""


class Unreadable(Event, frozen=True):
    """Stands in for a stored event that does not decode. It is never written."""

    topic: str
    why: str
