"""What a caller can ask of a workflow.

`waived` names the steps that the project's own settings skip at the time of the call.
"""

from waypost.domain.core.events import Answered
from waypost.domain.core.run import Command, Finish
from waypost.domain.core.vocabulary import Result
from waypost.domain.workflow.events import CheckResult


class Select(Command, frozen=True, tag="select"):
    """Set the terms of a new run, without handing out a step."""

    context: tuple[str, ...] = ()
    servers: tuple[str, ...] | None = None
    strict: bool = False


class Advance(Command, frozen=True, tag="advance"):
    """Move to a position. Moving forward closes the current step."""

    position: int
    context: tuple[str, ...] = ()
    result: Result = "passed"
    note: str = ""


class Skip(Command, frozen=True, tag="skip"):
    reason: str


class Fetch(Command, frozen=True, tag="fetch"):
    """Take up a step, a stage's first open step, or the current step. It closes nothing."""

    step: str = ""
    stage: str = ""
    confirm: bool = False
    waived: tuple[str, ...] = ()
    looked_up = ("waived",)


class Close(Command, frozen=True, tag="close"):
    """Close the current step. With `step`, closing one that is already closed does nothing."""

    step: str = ""
    result: Result = "passed"
    note: str = ""
    waived: tuple[str, ...] = ()
    looked_up = ("waived",)


class Adopt(Command, frozen=True, tag="adopt"):
    """Take over progress that another tool made. `current` is END if it had finished."""

    done: tuple[str, ...]
    current: str
    times: dict[str, str] = {}  # when each step was done, as the other tool wrote it


class RecordCheck(Command, frozen=True, tag="record_check"):
    visit: int
    result: CheckResult
    output: str = ""


class Answer(Command, frozen=True, tag="answer"):
    """A person's yes or no to what they were shown, which `visit` identifies."""

    visit: int
    approved: bool
    via: Answered
    reason: str = ""


WorkflowCommand = Select | Advance | Skip | Fetch | Close | Adopt | RecordCheck | Answer | Finish
