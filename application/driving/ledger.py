"""What a driver needs from a run's events that the run's state does not keep."""

from waypost.application.runs.handler import Runs
from waypost.domain.code import CodeVersion
from waypost.domain.core import events as core
from waypost.domain.core.record import Record
from waypost.domain.expressions.values import as_json
from waypost.domain.workflow import events
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Ask, RunCommand


class Ledger:
    def __init__(self, runs: Runs, run_id: str, process: Process) -> None:
        self.notes: dict[str, str] = {}
        """The note of each instance, from an agent or a person, oldest first."""
        self.code: CodeVersion | None = None
        """The work folder's files, as they were last recorded."""
        self.outdated_by = ""
        """A step that may have changed the files since."""
        self.worktrees: dict[str, list[str]] = {}
        """The names of all the worktrees that each instance has had."""
        self.agent = ""
        """The agent that was last used for a step that names none."""
        self.verdict = ""
        """The outcome command's output, unless it passed."""
        self._runs = runs
        self._run_id = run_id
        self._process = process
        self._last: Record | None = None
        self._folder = ""
        self._spent: float | None = None
        self._unclosed: dict[str, float] = {}
        self._asked: set[str] = set()

    @property
    def usd(self) -> float | None:
        """What the run has cost, as far as that was reported."""
        if self._spent is None and not self._unclosed:
            return None
        return round((self._spent or 0) + sum(self._unclosed.values()), 9)

    def catch_up(self, version: int) -> list[Record]:
        last = self._last
        if last and last.version >= version:
            return []
        after = (last.version, last.hash) if last else (0, None)
        records = list(self._runs.events(self._run_id, *after))
        for record in records:
            self._last = record
            self._count(record.event)
            self._place(record.event)
            self._note(record.event)
        return records

    def _count(self, event: core.Event) -> None:
        cost: core.Cost | None = None
        match event:
            case events.OutputGiven(cost=core.Cost(usd)) if usd is not None:
                self._unclosed[event.instance or event.step] = usd
            case core.ActionClosed(cost=cost):
                self._unclosed.pop(event.instance or event.step, None)
            case core.StepWithdrawn() | core.ActionOpened():
                cost = core.Cost(self._unclosed.pop(event.instance or event.step, None))
            case core.ModelFailed(paid=paid):
                cost = paid.cost
        if cost and cost.usd is not None:
            self._spent = (self._spent or 0) + cost.usd

    def _place(self, event: core.Event) -> None:
        match event:
            case core.RunStarted() | events.RunMoved():
                self._folder = event.folder
                self._saw(event.code)
            case core.ApprovalRequested():
                self._asked.add(event.instance or event.step)
                self._saw(event.code)
            case core.RunFinished() | events.DriverLeft():
                self._saw(event.code)
            case core.ActionOpened():
                self._asked.discard(event.instance or event.step)
            case core.ActionClosed() | events.CheckStarted():
                key, node = event.instance or event.step, self._process.nodes[event.step]
                works = node.step.action is None or isinstance(node.step.action, RunCommand)
                if works and not node.is_read_only and key not in self._asked:
                    self.outdated_by = key
            case events.MergeFinished():
                self.outdated_by = event.instance
            case events.WorktreeOpened():
                self.worktrees.setdefault(event.instance, []).append(event.name)

    def _saw(self, code: object) -> None:
        if isinstance(code, CodeVersion) and code.folder == self._folder:
            self.code, self.outdated_by = code, ""

    def _note(self, event: core.Event) -> None:
        match event:
            case core.ActionOpened(holder=core.Holder(worker, _, driver)) if driver:
                self.agent = self.agent if self._process.nodes[event.step].agent else worker
            case core.OutcomeCheckFinished(judged, said):
                self.verdict = "" if judged == "passed" else f"The outcome command: {said}"
            case core.RunReopened():
                self.verdict = ""
            case core.ActionClosed(step, result, _, note, output=output):
                action, key = self._process.nodes[step].step.action, event.instance or step
                self.notes.pop(key, None)
                given = "" if output in (None, "", note) else as_json(output)
                parts = ["It failed." * (result == "failed"), note, given]
                if (action is None or isinstance(action, Ask)) and any(parts):
                    self.notes[key] = "\n".join(filter(None, parts))
