"""What only a person may do: answer a gate, a question or a cap, and retry a failed run."""

from msgspec import Struct
from msgspec.structs import replace

from waypost.application.approvals.pending import Changes, Pending, pending_at
from waypost.application.caller import Caller
from waypost.application.evidence.ports import RepositoryError
from waypost.application.workflows import timers
from waypost.application.workspace import Workspace
from waypost.domain.code import Code, CodeVersion, tree_of
from waypost.domain.core.errors import InvalidInput, NotFound, Refused
from waypost.domain.core.events import Answered, ApprovalGranted, ApprovalRejected, ApprovalStale
from waypost.domain.workflow.commands import Answer, Retry
from waypost.domain.workflow.events import WorktreeOpened
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 20


class Decision(Struct, frozen=True, omit_defaults=True):
    run_id: str
    step: str
    approved: bool
    via: Answered
    answer: str = ""
    stale: bool = False
    """The step would have closed at once, but the files had changed since they were shown."""


class Retried(Struct, frozen=True):
    run_id: str
    active_steps: list[str]
    """The steps that are ready or active again."""


class Approvals:
    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller

    def pending(self, run_id: str, step: str | None = None) -> Pending:
        """Return the request that waits at an instance, or the only one if none is named."""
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
            code = self._workspace.work_folders.code(
                run, self._caller, run.worktree_of(meant[0].instance)
            )
            return pending_at(run_id, run, meant[0], code, self._changes(run_id, run, code))
        keys = [visit.instance.key for visit in (meant or visits)[:MAX_NAMED]]
        names = ", ".join(keys)
        if not meant:
            message = f"Run {run_id} is not waiting at '{step}', but at: {names}."
            raise Refused("Nothing to approve", message, steps=keys)
        message = f"Several steps wait. Name one with --step: {names}."
        raise InvalidInput("Several steps wait", message, steps=keys)

    def patch(self, pending: Pending) -> str:
        """Return the changes as a unified diff. Control characters are not escaped."""
        changes, code = pending.changes, pending.code
        if not (changes and isinstance(code, CodeVersion)) or changes.problem:
            return ""
        return self._workspace.work_folders.trees.patch(code.folder, changes.base, code.tree)

    def answer(
        self,
        pending: Pending,
        approved: bool = True,
        reason: str = "",
        via: Answered = "api",
        request_id: str | None = None,
        value: str | None = None,
    ) -> Decision:
        """Record a person's answer. `reason` is also an approval's comment. `value` is for
        questions."""
        timers.fire(self._workspace, pending.run_id, self._caller)
        answer = Answer(pending.visit, approved, via, reason, value, pending.code)
        given, *after = self._runs.execute(pending.run_id, answer, self._caller, request_id).events
        assert isinstance(given, ApprovalGranted | ApprovalRejected)
        granted = isinstance(given, ApprovalGranted)
        stale = any(isinstance(event, ApprovalStale) for event in after)
        return Decision(pending.run_id, pending.step, granted, via, given.answer, stale)

    def retry(self, run_id: str, step: str = "", request_id: str | None = None) -> Retried:
        """Reopen a failed run at the failed step, and also at the instance `step` if one is
        named."""
        run_id = self._runs.resolve_as(run_id, "playbook")
        if self._runs.current(run_id).run.rules == 1:
            raise Refused("Run too old", "This run began before runs could be retried.")
        run: Workflow = self._runs.execute(run_id, Retry(step), self._caller, request_id).run
        return Retried(run_id, [visit.instance.key for visit in run.visits()])

    def _changes(self, run_id: str, run: Workflow, code: Code | None) -> Changes | None:
        if not isinstance(code, CodeVersion):
            return None
        if seen := self._seen(run_id, code.folder):
            changes = seen
        elif earlier := run.definition.refreshes:
            changes = Changes(earlier.tree, "refreshed")
        elif start := tree_of(run.code):
            changes = Changes(start, "start")
        else:
            return None
        try:
            files = self._workspace.work_folders.trees.changes(code.folder, changes.base, code.tree)
        except (RepositoryError, NotFound) as error:
            return replace(changes, problem=error.message)
        return replace(changes, files=tuple(files))

    def _seen(self, run_id: str, folder: str) -> Changes | None:
        """Find the tree that this person was last shown, ignoring what other people saw.

        An isolated step's worktree has its own history.
        """
        seen: dict[str, Changes] = {}
        isolated: set[str] = set()
        for record in self._runs.events(run_id):
            match record.event:
                case WorktreeOpened(code=CodeVersion() as code):
                    isolated.add(code.folder)
                    seen[code.folder] = Changes(code.tree, "isolated")
                case (
                    ApprovalGranted(code=CodeVersion() as code)
                    | ApprovalRejected(code=CodeVersion() as code)
                ) if record.actor == self._caller.actor:
                    place = code.folder if code.folder in isolated else ""
                    seen[place] = Changes(code.tree, "answer")
        return seen.get(folder if folder in isolated else "")
