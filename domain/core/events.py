"""The events that every kind of run shares.

Defaults are left out of the stored JSON, so a default is part of the store format. A new field
with a default is safe; any other change needs a new topic version.
"""

from typing import Literal

from msgspec import Raw, Struct

from waypost.domain.core.vocabulary import Evidence, Kind, Mode, Outcome, Result


class Event(Struct, frozen=True, omit_defaults=True):
    """A fact about one run."""


class Cost(Struct, frozen=True, omit_defaults=True):
    """What a step cost. None means unknown, which is not zero."""

    usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Paid(Struct, frozen=True, omit_defaults=True):
    """What a model's turn cost, under the step that it asked for."""

    step: str
    cost: Cost | None = None
    duration_ms: float | None = None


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


class RunFinished(Event, frozen=True):
    """A run ended. Its outcome is null if it is not known yet."""

    outcome: Outcome | None
    reason: str = ""


class OutcomeSet(Event, frozen=True):
    """The outcome of a run that had already finished became known."""

    outcome: Outcome
    reason: str = ""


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


class StepSkipped(Event, frozen=True):
    """A step was passed over, by a rule or by the caller."""

    step: str
    reason: str
    by: Literal["rule", "caller"]
    missing: tuple[str, ...] = ()
    instance: str = ""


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


class ApprovalRequested(Event, frozen=True):
    """The run waits for a person: at a gate, or because a loop reached its cap."""

    step: str
    why: Literal["gate", "cap"]
    note: str = ""
    instance: str = ""


Answered = Literal["terminal", "flag", "elicitation", "api"]


class ApprovalGranted(Event, frozen=True):
    """A person said yes."""

    step: str
    via: Answered
    instance: str = ""


class ApprovalRejected(Event, frozen=True):
    """A person said no, and why."""

    step: str
    via: Answered
    reason: str
    instance: str = ""


class SessionJoined(Event, frozen=True):
    """A coding agent's session started or resumed this run."""

    session: str


class ToolObserved(Event, frozen=True):
    """A hook saw the agent use a tool while the step was current."""

    step: str
    tool: str
    failed: bool = False
    detail: str = ""
    """The start of the tool's arguments and error, kept only where the project asks for it."""


class RequestAcknowledged(Event, frozen=True):
    """A call with a request id changed nothing. It is kept so that its repeat changes nothing."""


class Unreadable(Event, frozen=True):
    """Stands in for a stored event that does not decode. It is never written."""

    topic: str
    why: str
