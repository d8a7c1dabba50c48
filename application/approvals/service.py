"""A person's answer at a gate, or at a loop that reached its cap."""

from typing import Literal

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import Answered
from waypost.domain.workflow.commands import Answer
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 10


class Pending(Struct, frozen=True):
    """What a person is asked. An answer applies to this visit to this step and no other."""

    run_id: str
    definition: str
    task: str
    step: str
    visit: int
    why: Literal["gate", "cap"]
    prompt: str
    note: str
    check: str | None
    skipped: tuple[str, ...] = ()
    """Required steps that the agent passed over on its way here, as `advise` lets it."""

    @property
    def question(self) -> str:
        if self.why == "cap":
            return (
                f"'{self.step}' keeps failing. Approve for more rounds, or reject to end the run."
            )
        names = ", ".join(f"'{name}'" for name in self.skipped[:MAX_NAMED])
        more = f" and {rest:,} more" if (rest := len(self.skipped) - MAX_NAMED) > 0 else ""
        caution = names and f" It skipped {names}{more} on the way."
        return f"The agent says that '{self.step}' is done.{caution} Approving lets it close."


class Decision(Struct, frozen=True):
    run_id: str
    step: str
    approved: bool
    via: Answered


class Approvals:
    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._runs = workspace.runs
        self._caller = caller

    def pending(self, run_id: str) -> Pending:
        update = self._runs.current(self._runs.resolve(run_id))
        run = update.run
        if not isinstance(run, Workflow) or not run.waiting:
            raise Refused(
                "Nothing to approve",
                f"Run {update.run_id} is not waiting for a person. `waypost runs` shows which are.",
            )
        step, visit = run.current_step, run.visit
        why: Literal["gate", "cap"] = "cap" if visit.capped else "gate"
        return Pending(
            update.run_id, run.definition.name, run.task, step.name, visit.number,
            why, step.prompt, visit.note, visit.check, tuple(run.named(run.missed)),
        )  # fmt: skip

    def answer(
        self,
        pending: Pending,
        approved: bool,
        reason: str = "",
        via: Answered = "api",
        request_id: str | None = None,
    ) -> Decision:
        answer = Answer(pending.visit, approved, via, reason)
        self._runs.execute(pending.run_id, answer, self._caller, request_id)
        return Decision(pending.run_id, pending.step, approved, via)
