"""Which run a call means when it names none."""

from waypost.application.caller import Caller
from waypost.application.runs.open_runs import OpenRuns
from waypost.application.runs.replies import RunLine, line_of
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput, NotFound
from waypost.domain.workflow.process import Process

MAX_NAMED = 10


class RunFinder:
    """Finds the run for a call. It remembers which runs its caller last touched."""

    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._last: dict[str, str] = {}

    def remember(self, run_id: str, workflow_id: str) -> None:
        self._last[workflow_id] = self._last[""] = run_id

    def open_runs(self, workflow_id: str | None) -> OpenRuns:
        """Return the open playbook runs that a call from this caller could mean."""
        runs = self._workspace.open_runs(workflow_id).where(lambda g: g.kind == "playbook")
        return runs.by_actor(self._caller.actor)[0] if self._caller.own_runs_only else runs

    def beside(self, run_id: str, workflow_id: str) -> list[RunLine]:
        """The latest other open runs of a new run's playbook."""
        latest = self._workspace.open_runs(workflow_id).latest(MAX_NAMED + 1)
        now = self._workspace.clock()
        return [line_of(run, now) for run in latest if run.run_id != run_id][:MAX_NAMED]

    def _last_run(self, workflow_id: str) -> str | None:
        """The caller's last run. For a token it comes from the log, as calls span replicas."""
        if not self._caller.own_runs_only:
            return self._last.get(workflow_id)
        actor = self._caller.actor
        return self._workspace.overview.read(lambda o: o.last_moved(actor, "playbook", workflow_id))

    def meant(self, workflow_id: str | None, position: int, request_id: str | None) -> str | None:
        """The run that a call without a run id is about. None means a new one."""
        if repeated := self._workspace.run_of_request(request_id):
            return self._runs.resolve_as(repeated, "playbook", workflow_id)
        last = self._last_run(workflow_id or "")
        if last and (position or not workflow_id or not self._runs.current(last).run.finished):
            return last
        if workflow_id and not position:
            return None
        candidates = self.open_runs(workflow_id).latest(MAX_NAMED)
        if len(candidates) == 1:
            return candidates[0].run_id
        if not candidates:
            if workflow_id:
                self._workspace.definition(workflow_id, "playbook", Process)
            raise NotFound(
                "No open run",
                "No such run is open. Start one with select_workflow, or with workflow_id and "
                "current_step 0.",
            )
        now = self._workspace.clock()
        raise InvalidInput(
            "Several open runs",
            "Several runs are open. Pass the run_id of the one you mean: "
            + ", ".join(run.run_id for run in candidates),
            candidates=[line_of(run, now) for run in candidates],
        )
