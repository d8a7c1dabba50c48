"""A run's progress on one instance of a step: active, or ended."""

from typing import Literal

from msgspec import Struct

from waypost.domain.code import Code
from waypost.domain.core.events import Asked, Cost, Holder
from waypost.domain.core.vocabulary import START, Result
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.events import CheckResult, GroupStopped
from waypost.domain.workflow.graph import Instance

Trail = tuple[str, ...]
"""The latest steps of one branch, as the priors name them."""


class Work(Struct, frozen=True):
    """The result of a step's work, before any check or gate."""

    result: Result = "passed"
    note: str = ""
    output: Json = None
    cost: Cost | None = None
    exit_code: int | None = None
    code: Code | None = None
    """The version of the code when its command started."""


class Visit(Struct, frozen=True):
    """One attempt at one instance. A ticket, a check or an approval counts for this visit only."""

    instance: Instance
    number: int = 0
    ready: bool = False
    """Whether it is waiting for an agent to take it."""
    feedback: str = ""
    prompt: str = ""
    turn: int = 0
    """Its number among the steps handed to agents, from 1. It is 0 if no agent has it."""
    holder: Holder | None = None
    """Who claimed it. A step that nobody claimed is held by the run's lead agent."""
    runner: str = ""
    """The process that is running its command or its check."""
    paused: bool = False
    """Its command is waiting for a process that may run it."""
    fetched: bool = False
    observed: bool = False
    work: Work = Work()
    check: CheckResult | Literal["running"] | None = None
    check_output: str = ""
    checked: Code | None = None
    rechecks: int = 0
    """How often it has been checked again since a person was last asked."""
    unsettled: bool = False
    """The files changed during every check, so a person decides."""
    kept: bool = False
    """Its step has ended, and this visit only repeats the kept check."""
    deferred: bool = False
    """Whether it is waiting for the kept checks of earlier steps."""
    approval: Literal["pending", "granted", "rejected", "stale"] | None = None
    approved: Code | None = None
    merge: Literal["pending", "merged"] | None = None
    waiver: str = ""
    capped: bool = False
    comment: str = ""
    answer: str = ""
    trail: Trail = ()

    @property
    def submitted(self) -> bool:
        """Whether its work is over, leaving only a check, a person or a merge."""
        return bool(self.check or self.approval or self.deferred or self.merge)

    @property
    def waiting(self) -> bool:
        return self.approval == "pending"

    @property
    def asked(self) -> Asked:
        """Why a person is or was asked."""
        return "cap" if self.capped else "unsettled" if self.unsettled else "gate"

    @property
    def checking(self) -> bool:
        return self.check == "running"

    @property
    def merging(self) -> bool:
        return self.merge == "pending"

    @property
    def decided(self) -> bool:
        """Whether the check, answer or merge that it waited for has arrived."""
        return self.submitted and not self.held_up

    @property
    def held_up(self) -> bool:
        return self.waiting or self.checking or self.deferred or self.merging


class Scope(Struct, frozen=True):
    """The progress of an active group's steps or a loop's items. Sets of them are bitmasks."""

    number: int = 0
    started: int = 0
    ended: int = 0
    items: tuple[Json, ...] | None = None
    inputs: dict[str, Json] | None = None
    stops: tuple[GroupStopped, ...] = ()
    bypassed: int = 0
    """The steps that a forward route skips, because of `bypass_reason`."""
    bypass_reason: str = ""
    trail: Trail = (START,)

    @property
    def under_way(self) -> int:
        return self.started & ~self.ended


class Ending(Struct, frozen=True):
    """How an instance last ended."""

    instance: Instance
    result: Literal["passed", "failed", "skipped"]
    note: str = ""
    """For a skip, its reason."""
    output: Json = None
    exit_code: int | None = None
    by_caller: bool = False
    """The caller skipped it."""
    visit: Visit | None = None
    """Its last visit, kept if it failed or went through a check or a gate."""
    scope: Scope | None = None
    trail: Trail = ()
    number: int = 0
    code: Code | None = None
    """The version of the code when its command or its check last started."""


class Isolated(Struct, frozen=True):
    """An instance's own worktree."""

    instance: Instance
    name: str
    folder: str


class Arrival(Struct, frozen=True):
    """How the run reached an instance, if not through the steps that it needs."""

    feedback: str
    trail: Trail


def has(members: int, slot: int) -> bool:
    return bool(members >> slot & 1)
