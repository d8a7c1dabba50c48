"""The commands of a workflow.

`waived` names the steps that the project's own settings skip at the time of the call. `visit` is
the number of the visit that the caller was shown.
"""

from waypost.domain.code import Code
from waypost.domain.core.events import Answered, Cost, Holder
from waypost.domain.core.run import Command, Finish
from waypost.domain.core.vocabulary import Result
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.events import CheckResult, Setting


class Select(Command, frozen=True, tag="select"):
    """Set a new run's options and inputs. With `begin`, also hand out its first step."""

    context: tuple[str, ...] = ()
    servers: tuple[str, ...] | None = None
    strict: bool = False
    inputs: dict[str, Json] = {}
    begin: bool = False
    setting: Setting = Setting()
    branch: str = ""
    """The run is to have a worktree on this new branch."""
    commit: str = ""
    """The commit at which that branch starts, if not the project's last."""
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
    """Report the result of a ticket's step."""

    visit: int
    context: tuple[str, ...] = ()
    result: Result = "passed"
    note: str = ""
    output: Json = None
    cost: Cost | None = None


class AskAgain(Command, frozen=True, tag="ask_again"):
    """Ask again after waiting on a visit. A worker that `claimed` it gets no other step."""

    visit: int
    claimed: bool = False
    context: tuple[str, ...] = ()


class Claim(Command, frozen=True, tag="claim"):
    """Claim a ready step, or else one of the visits whose lease has `lapsed`."""

    holder: Holder
    lapsed: tuple[int, ...] = ()
    instance: str = ""
    """If set, claim only this instance. A driver names the one that it has prepared for."""
    looked_up = ("lapsed",)


class Renew(Command, frozen=True, tag="renew"):
    visits: tuple[int, ...]


class Skip(Command, frozen=True, tag="skip"):
    """Skip the step of a ticket, or else the current step."""

    reason: str
    visit: int | None = None


class Fetch(Command, frozen=True, tag="fetch"):
    """Open a step, a stage's first open step, or the current step. It closes nothing."""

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
    """Import progress that another tool made. `current` is END if it had finished."""

    done: tuple[str, ...]
    current: str
    times: dict[str, str] = {}  # when each step was done, as the other tool wrote it


class RecordCheck(Command, frozen=True, tag="record_check"):
    visit: int
    result: CheckResult
    output: str = ""
    began_on: Code | None = None


class StartCommand(Command, frozen=True, tag="start_command"):
    """Take a step's shell command to run, perhaps `replacing` a runner that was interrupted."""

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
    """Reopen a failed run at the failed step, and also at the instance `step` if one is named."""

    step: str = ""


class TakeOver(Command, frozen=True, tag="take_over"):
    """A person started a driver in place of the lead agent, whose step becomes ready again."""

    driver: str


class Proceed(Command, frozen=True, tag="proceed"):
    """Apply the check results and answers that have arrived, without taking a step."""


class Observe(Command, frozen=True, tag="observe"):
    """A driven agent used a tool."""

    visit: int
    tool: str
    failed: bool = False
    detail: str = ""


class Release(Command, frozen=True, tag="release"):
    """Give up visits that nobody is working on any more. An agent's step becomes ready again."""

    visits: tuple[int, ...]
    reason: str
    pause: bool = False
    """Their commands cannot start until a person has dealt with `reason`."""


class WriteOff(Command, frozen=True, tag="write_off"):
    """Record what a driven agent spent on a step that it did not close."""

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
    """Move the run to another folder, its worktree or a clone. `found` is the code there."""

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
