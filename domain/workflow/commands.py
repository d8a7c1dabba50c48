"""What a caller can ask of a workflow.

`waived` names the steps that the project's own settings skip at the time of the call.
`visit` is the number of the stay at a step that the caller was shown.
"""

from waypost.domain.code import Code
from waypost.domain.core.events import Answered, Cost, Holder
from waypost.domain.core.run import Command, Finish
from waypost.domain.core.vocabulary import Result
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.events import CheckResult, Setting


class Select(Command, frozen=True, tag="select"):
    """Set the terms of a new run. With `begin`, also hand out its first step."""

    context: tuple[str, ...] = ()
    servers: tuple[str, ...] | None = None
    strict: bool = False
    inputs: dict[str, Json] = {}
    begin: bool = False
    setting: Setting = Setting()
    branch: str = ""
    """The run is to have a worktree on this new branch."""
    commit: str = ""
    """Where that starts, if not at the project's last commit."""
    looked_up = ("setting",)


class Advance(Command, frozen=True, tag="advance"):
    """Move to a position. Moving forward closes the current step."""

    position: int
    context: tuple[str, ...] = ()
    result: Result = "passed"
    note: str = ""
    output: Json = None
    cost: Cost | None = None


class Submit(Command, frozen=True, tag="submit"):
    """Say how the step of a ticket went."""

    visit: int
    context: tuple[str, ...] = ()
    result: Result = "passed"
    note: str = ""
    output: Json = None
    cost: Cost | None = None


class AskAgain(Command, frozen=True, tag="ask_again"):
    """Go on from a wait that began at a visit. A worker that `claimed` it takes no other step."""

    visit: int
    claimed: bool = False
    context: tuple[str, ...] = ()


class Claim(Command, frozen=True, tag="claim"):
    """Take a ready step, or else one of the visits whose lease has `lapsed`."""

    holder: Holder
    lapsed: tuple[int, ...] = ()
    instance: str = ""
    """The only one to take. A driver names it, since it has prepared for it."""
    looked_up = ("lapsed",)


class Renew(Command, frozen=True, tag="renew"):
    visits: tuple[int, ...]


class Skip(Command, frozen=True, tag="skip"):
    """Pass over the step of a ticket, or else the current one."""

    reason: str
    visit: int | None = None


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
    began_on: Code | None = None


class StartCommand(Command, frozen=True, tag="start_command"):
    """Take on a step's shell command, perhaps `replacing` a runner that was cut short."""

    visit: int
    runner: str
    replacing: str = ""


class RecordCommand(Command, frozen=True, tag="record_command"):
    """How a shell command ended. It failed if there is a `problem`."""

    visit: int
    runner: str
    exit_code: int | None
    stdout: str = ""
    problem: str = ""
    began_on: Code | None = None


class Expire(Command, frozen=True, tag="expire"):
    """A timer's time is up."""

    timer: int


class Answer(Command, frozen=True, tag="answer"):
    """A person's yes or no to what they were shown, or their `value` for a question."""

    visit: int
    approved: bool
    via: Answered
    reason: str = ""
    value: str | None = None
    shown: Code | None = None
    looked_up = ("shown",)


class Retry(Command, frozen=True, tag="retry"):
    """Reopen a failed run at what failed, and at the instance `step` if one is named."""

    step: str = ""


class TakeOver(Command, frozen=True, tag="take_over"):
    """A person has chosen a driver over the lead agent, whose step is then ready again."""

    driver: str


class Proceed(Command, frozen=True, tag="proceed"):
    """Act on the checks and answers that have come, and take no step."""


class Observe(Command, frozen=True, tag="observe"):
    """A driven agent used a tool."""

    visit: int
    tool: str
    failed: bool = False
    detail: str = ""


class Release(Command, frozen=True, tag="release"):
    """Nobody is at work on these any longer. An agent's step is ready again."""

    visits: tuple[int, ...]
    reason: str
    pause: bool = False
    """Their commands cannot start until a person has dealt with `reason`."""


class WriteOff(Command, frozen=True, tag="write_off"):
    """A driven agent spent this on a step that it did not get to close."""

    step: str
    reason: str
    cost: Cost


class Isolate(Command, frozen=True, tag="isolate"):
    """An instance's worktree is ready, with the code `found` in it."""

    instance: str
    name: str
    folder: str
    found: Code | None = None


class RecordMerge(Command, frozen=True, tag="record_merge"):
    """An isolated instance's work was merged back, unless there is a `problem`."""

    visit: int
    problem: str = ""


class Move(Command, frozen=True, tag="move"):
    """Go on in another folder, in which `found` is the code: the run's worktree, or a clone."""

    folder: str
    run_dir: str
    found: Code
    branch: str = ""


class LeaveOff(Command, frozen=True, tag="leave_off"):
    driver: str
    reason: str


class JudgeAtGate(Command, frozen=True, tag="judge_at_gate"):
    """End an experiment's run at the gate where it waits, and judge the work done so far."""


WorkflowCommand = (
    JudgeAtGate |
    Select | Advance | Submit | AskAgain | Claim | Renew | Skip | Fetch | Close | Adopt
    | RecordCheck | StartCommand | RecordCommand | Expire | Answer | Retry | Finish
    | TakeOver | Proceed | Observe | Release | WriteOff | Isolate | RecordMerge | Move | LeaveOff
)  # fmt: skip
