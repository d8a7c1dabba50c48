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
    """A fact that the rules keep track of. Which steps were done can be told without it."""


class Cost(Struct, frozen=True, omit_defaults=True):
    """What a step cost. None means unknown, which is not zero."""

    usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __add__(self, other: "Cost | None") -> "Cost":
        """What is known of both."""
        pairs = zip(astuple(self), astuple(other or Cost()), strict=True)
        return Cost(*(b if a is None else a + (b or 0) for a, b in pairs))


class Paid(Struct, frozen=True, omit_defaults=True):
    """What a model's turn cost, under the step that it asked for."""

    step: str
    cost: Cost | None = None
    duration_ms: float | None = None


class Holder(Struct, frozen=True, omit_defaults=True):
    """The worker that claimed a step."""

    worker: str = ""
    token: str = ""
    """Tells a repeat of the claim from a new one."""
    driver: str = ""
    """The process that drives an agent through the step, if one does."""


class FileText(Struct, frozen=True):
    path: str
    """From the project's folder."""
    text: str


Arm = Literal["current", "variant"]


class Draw(Struct, frozen=True, omit_defaults=True):
    """The arm that a run got in its playbook's experiment of that number."""

    experiment: int
    arm: Arm
    is_listed: bool = False
    """Its task came from a list, and not from everyday work."""


class DefinitionPinned(Event, frozen=True):
    """A definition's parsed form, stored once in a stream of its own."""

    definition: str
    kind: Kind
    digest: str
    body: Raw


class RunStarted(Event, frozen=True):
    """A run began, pinned to a version of its definition (`digest`) and one of the `rules`."""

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
    """A playbook's outcome command is to judge the run, which its agent `claimed` as this."""

    claimed: Outcome | None = None


class OutcomeCheckFinished(Event, frozen=True):
    """The outcome command ended, or could not be run."""

    result: Literal["passed", "failed", "unverified"]
    output: str = ""


class ExperimentStarted(Event, frozen=True):
    """New runs of a playbook get one of two pinned versions at random, by their digests."""

    definition: str
    number: int
    current: str
    variant: str
    seed: str
    settle_seconds: float
    current_file: FileText
    variant_file: FileText


class ExperimentStopped(Event, frozen=True):
    """New runs get the playbook's file again, which is now the variant if that was `adopted`."""

    definition: str
    number: int
    adopted: bool = False


class RunReopened(Event, frozen=True):
    """A finished run turned out to have more steps. `after` is the tail that it ended with."""

    definition: str
    after: tuple[str, ...]


class RunPaused(Event, frozen=True):
    """The run cannot go on until its caller decides something."""

    reason: str


class RunResumed(Event, frozen=True):
    """A paused run goes on."""


class RunErased(Event, frozen=True):
    """The key to the run's personal data was destroyed."""


class ActionOpened(Event, frozen=True):
    """A step was handed out, perhaps lacking context, perhaps because another one failed.

    Where steps can overlap, each event about a step names its `instance`, such as `code[2]`.
    Without one, this step takes the place of any that was open.
    """

    step: str
    missing: tuple[str, ...] = ()
    feedback: str = ""
    instance: str = ""
    holder: Holder | None = None


class ActionClosed(Event, frozen=True):
    """A step was done. `duration_ms` is given where the log's own times cannot tell it."""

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
    """What the step gave to later ones, unless that is just its note."""
    exit_code: int | None = None
    attempt: int = 1
    """With an `instance`, how often it has now been done. Each item and round starts from 1."""
    after: tuple[str, ...] | None = None
    """The latest steps of its own branch, where those are not simply the run's latest."""
    code: Code | None = None
    """What its command or its check began on."""
    does: tuple[str, ...] = ()
    """What an imported tool call did, in order, such as `edit`, `test` and `commit`."""
    measured: bool = False
    """An imported log gave both its start and its end, so even a long duration is work."""


class StepSkipped(Event, frozen=True):
    """A step was passed over, by a rule or by the caller."""

    step: str
    reason: str
    by: Literal["rule", "caller"]
    missing: tuple[str, ...] = ()
    instance: str = ""


class StepWithdrawn(Bookkeeping, frozen=True):
    """A step that was ready or under way is no longer wanted. Its ticket and approval are void."""

    step: str
    reason: str
    instance: str = ""


class LeaseRenewed(Bookkeeping, frozen=True):
    """The worker that holds a step gave a sign of life."""

    step: str
    instance: str = ""


class CommandStarted(Bookkeeping, frozen=True):
    """A process began a step's shell command, or began it `again` after another was cut short."""

    step: str
    instance: str
    runner: str
    again: bool = False


class TimerSet(Bookkeeping, frozen=True):
    """A step's time limit began, or its `pause`."""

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
    """A move beside what had been recommended. An imported run was never `shown` anything."""

    recommended: tuple[str, ...]
    taken: str
    shown: bool = True
    source: Literal["definition", "learned"] = "definition"


class RecommendationFollowed(Verdict, frozen=True):
    """The caller took a recommended step."""


class RecommendationIgnored(Verdict, frozen=True):
    """The caller took another step."""


class DepartureRefused(Event, frozen=True):
    """The caller tried a move that the mode or a gate forbids."""

    error: str
    message: str
    attempted: str
    allowed: tuple[str, ...]
    paid: Paid | None = None


class ModelFailed(Event, frozen=True):
    """A model's turn was paid for and gave no answer: it was a refusal, cut off or empty."""

    reason: str
    paid: Paid


Asked = Literal["gate", "cap", "unsettled"]


class ApprovalRequested(Event, frozen=True):
    """The run waits for a person: at a gate, at a loop's cap, or as a check never settled."""

    step: str
    why: Asked
    note: str = ""
    instance: str = ""
    code: Code | None = None


Answered = Literal["terminal", "flag", "elicitation", "api", "console"]


class ApprovalGranted(Event, frozen=True):
    """A person said yes, or gave the `answer` to a question."""

    step: str
    via: Answered
    instance: str = ""
    comment: str = ""
    answer: str = ""
    code: Code | None = None
    """What the person was shown."""


class ApprovalStale(Event, frozen=True):
    """The files that a person `approved` had become `code` by the time the step was to close."""

    step: str
    instance: str
    approved: Code
    code: Code


class ApprovalRejected(Event, frozen=True):
    """A person said no, and why."""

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
    """The start of the tool's arguments and error, kept only where the project asks for it."""
    instance: str = ""


class RequestAcknowledged(Event, frozen=True):
    """A call with a request id changed nothing. It is kept so that its repeat changes nothing."""


class Unreadable(Event, frozen=True):
    """Stands in for a stored event that does not decode. It is never written."""

    topic: str
    why: str
