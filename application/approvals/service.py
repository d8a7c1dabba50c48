"""What only a person may do: answer a gate, a question or a cap, and retry a failed run."""

from msgspec import Struct

from waypost.application.approvals.pending import Pending, pending_at
from waypost.application.caller import Caller
from waypost.application.workflows import timers
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput, Refused
from waypost.domain.core.events import Answered, ApprovalGranted, ApprovalRejected
from waypost.domain.workflow.commands import Answer, Retry
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 20


class Decision(Struct, frozen=True, omit_defaults=True):
    run_id: str
    step: str
    approved: bool
    via: Answered
    answer: str = ""


class Retried(Struct, frozen=True):
    run_id: str
    active_steps: list[str]
    """What is ready or under way again."""


class Approvals:
    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller

    def pending(self, run_id: str, step: str | None = None) -> Pending:
        """What waits at an instance, or else the only thing that waits."""
        run_id = self._runs.resolve(run_id)
        timers.fire(self._workspace, run_id, self._caller)
        run = self._runs.current(run_id).run
        visits = [v for v in run.visits() if v.waiting] if isinstance(run, Workflow) else []
        if not visits:
            raise Refused(
                "Nothing to approve",
                f"Run {run_id} is not waiting for a person. `waypost runs` shows which are.",
            )
        meant = [v for v in visits if v.instance.key == step] or [
            v for v in visits if step in (None, v.instance.step.name)
        ]
        if len(meant) == 1:
            return pending_at(run_id, run, meant[0])
        keys = [visit.instance.key for visit in (meant or visits)[:MAX_NAMED]]
        names = ", ".join(keys)
        if not meant:
            message = f"Run {run_id} is not waiting at '{step}', but at: {names}."
            raise Refused("Nothing to approve", message, steps=keys)
        message = f"Several steps wait. Name one with --step: {names}."
        raise InvalidInput("Several steps wait", message, steps=keys)

    def answer(
        self,
        pending: Pending,
        approved: bool = True,
        reason: str = "",
        via: Answered = "api",
        request_id: str | None = None,
        value: str | None = None,
    ) -> Decision:
        """`reason` is also an approval's comment. `value` answers a question."""
        timers.fire(self._workspace, pending.run_id, self._caller)
        answer = Answer(pending.visit, approved, via, reason, value)
        given = self._runs.execute(pending.run_id, answer, self._caller, request_id).events[0]
        assert isinstance(given, ApprovalGranted | ApprovalRejected)
        granted = isinstance(given, ApprovalGranted)
        return Decision(pending.run_id, pending.step, granted, via, given.answer)

    def retry(self, run_id: str, step: str = "", request_id: str | None = None) -> Retried:
        """Reopen a failed run at what failed, and at the instance `step` if one is named."""
        run_id = self._runs.resolve_as(run_id, "playbook")
        if self._runs.current(run_id).run.rules == 1:
            raise Refused("Run too old", "This run began before runs could be retried.")
        run: Workflow = self._runs.execute(run_id, Retry(step), self._caller, request_id).run
        return Retried(run_id, [visit.instance.key for visit in run.visits()])
