"""Driving a list of tasks through an experiment, until a verdict, the budget or the last task."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from waypost.application.analytics.adherence import known_sum
from waypost.application.caller import Caller
from waypost.application.driving.audience import Activity
from waypost.application.driving.drive import Terms
from waypost.application.driving.report import Report
from waypost.application.driving.service import Driving, Listed
from waypost.application.evidence.ports import RepositoryError, Revisions
from waypost.application.experiments.drawing import under_way
from waypost.application.experiments.reading import Reading
from waypost.application.experiments.service import Experiments
from waypost.application.experiments.tasks import Task, shuffled
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput, NotFound, Refused
from waypost.domain.core.events import ExperimentStarted
from waypost.domain.core.record import Record
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Mode
from waypost.domain.expressions.schemas import Misfit, bind
from waypost.domain.workflow.commands import JudgeAtGate
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.state import Workflow
from waypost.projections.runs.summary import RunSummary

Why = Literal["verdict", "budget", "tasks", "fault", "interrupted"]

Costs = dict[str, float | None]


class Batch(Struct, frozen=True):
    stopped_by: Why
    message: str
    """What the fault was."""

    runs: int
    """How many runs of these tasks have finished, in this batch or an earlier one."""

    cost_usd: float | None
    experiment: Reading


class Watcher(Protocol):
    def finished(self, task: Task, report: Report, done: int, of: int) -> None: ...

    def warn(self, message: str) -> None: ...


class Batches:
    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        experiments: Experiments,
        driving: Driving,
        revisions: Revisions,
    ) -> None:
        self._workspace = workspace
        self._caller = caller
        self._experiments = experiments
        self._driving = driving
        self._revisions = revisions

    def arms(self, playbook: str) -> list[Process]:
        started = self._started(playbook)
        found = map(self._workspace.pinned.get, (started.current, started.variant))
        return [arm for arm in found if isinstance(arm, Process)]

    def run(
        self,
        playbook: str,
        tasks: Sequence[Task],
        terms: Terms,
        watcher: Watcher,
        interrupted: Event,
        passes: int = 1,
        judge_at_gate: bool = False,
    ) -> Batch:
        """Run the batch. Each run's id derives from its task, so repeating this call resumes it."""
        started, arms = self._started(playbook), self.arms(playbook)
        for arm in arms:
            self._driving.require_agents(arm, terms.agent)
            if not judge_at_gate:
                _refuse_gates(arm)
        checked = [self._checked(task, arms) for task in tasks]
        queue = {
            self._workspace.runs.id_for("task", key): task
            for key, task in shuffled(checked, started.seed, passes)
        }
        costs: Costs = {}
        waiting = self._unfinished(queue, costs)
        done, why, message = len(costs), None, ""
        with ThreadPoolExecutor(terms.jobs) as pool:
            running: dict[Future[Report], Task] = {}
            while True:
                spent = known_sum(list(costs.values()))
                why = why or self._reason_to_stop(playbook, terms, spent, interrupted)
                while not why and len(running) < terms.jobs and (pair := next(waiting, None)):
                    left = None if terms.max_cost is None else terms.max_cost - (spent or 0)
                    own = replace(terms, jobs=1, wait=False, max_cost=left)
                    run_id = self._start(playbook, *pair, own)
                    running[pool.submit(self._drive, run_id, own, watcher, interrupted)] = pair[1]
                if not running:
                    reading = self._experiments.show(playbook)
                    return Batch(why or "tasks", message, done, spent, reading)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task, report = running.pop(future), future.result()
                    costs[report.run_id] = report.cost_usd
                    if report.status == "finished":
                        watcher.finished(task, report, done := done + 1, len(queue))
                    elif report.status == "paused":
                        spent = known_sum(list(costs.values()))
                        why = self._reason_to_stop(playbook, terms, spent, interrupted) or "fault"
                        message = report.message

    def _started(self, playbook: str) -> ExperimentStarted:
        if started := under_way(self._workspace, playbook):
            return started
        raise Refused(
            "No experiment",
            f"'{playbook}' has no experiment under way. "
            f"`waypost experiment start {playbook} --variant FILE` begins one.",
        )

    def _checked(self, task: Task, arms: list[Process]) -> Task:
        """Validate a task up front, so that a mistake does not surface late in a long batch."""
        project = self._workspace.work_folders.project
        try:
            for arm in arms:
                bind(arm.inputs, task.inputs)
            commit = task.commit and self._revisions.resolve(project, task.commit)
        except (Misfit, NotFound, RepositoryError) as error:
            cause = f"{error}." if isinstance(error, Misfit) else error.message
            raise InvalidInput("Invalid task", f"{task.where}: {cause}") from None
        return replace(task, commit=commit)

    def _unfinished(self, queue: dict[str, Task], costs: Costs) -> Iterator[tuple[str, Task]]:
        """Yield the unfinished tasks, started ones first, as no later run counts until they end."""
        begun, fresh = {}, {}
        for run_id, task in queue.items():
            run = self._summary(run_id)
            if run and run.finished and not run.judging:
                costs[run_id] = run.cost.usd if run.cost else None
            elif run:
                begun[run_id] = task
            else:
                fresh[run_id] = task
        return iter((begun | fresh).items())

    def _summary(self, run_id: str) -> RunSummary | None:
        return self._workspace.overview.read(lambda overview: overview.runs.get(run_id))

    def _reason_to_stop(
        self, playbook: str, terms: Terms, spent: float | None, interrupted: Event
    ) -> Why | None:
        if interrupted.is_set() or not under_way(self._workspace, playbook):
            return "interrupted"
        if self._experiments.verdict(playbook) != "undecided":
            return "verdict"
        return "budget" if terms.max_cost is not None and (spent or 0) >= terms.max_cost else None

    def _start(self, playbook: str, run_id: str, task: Task, terms: Terms) -> str:
        if not self._workspace.runs.exists(run_id):
            listed = Listed(run_id, task.commit)
            self._driving.start(playbook, task.text, task.inputs, terms.agent, True, listed)
        return run_id

    def _drive(self, run_id: str, terms: Terms, watcher: Watcher, interrupted: Event) -> Report:
        """Drive one run unattended. No gate is answered on a person's behalf."""
        runs, audience = self._workspace.runs, _Absent(watcher.warn)
        report = self._driving.drive(run_id, terms, audience, interrupted, False)
        if report.status == "waiting":
            run: Workflow = runs.current(run_id).run
            stuck = next((v for v in run.visits() if v.waiting and v.asked != "gate"), None)
            gave_up = stuck and Finish(
                "failure", f"'{stuck.instance.key}' needed a person.", "rules"
            )
            runs.execute(run_id, gave_up or JudgeAtGate(), self._caller)
            report = self._driving.drive(run_id, terms, audience, interrupted, True)
        if report.status == "finished":
            with suppress(RepositoryError):  # its work is on its branch
                run_dir = runs.current(run_id).run.setting.run_dir
                self._workspace.work_folders.worktrees.remove(run_id, run_dir or None)
        return report


def _refuse_gates(arm: Process) -> None:
    enforced = Workflow(definition=arm, mode=Mode.ENFORCE)
    if gate := next((name for name, node in arm.nodes.items() if enforced.is_gate(node)), None):
        raise Refused(
            "Playbook has a gate",
            f"'{gate}' waits for a person, and waypost never answers for one. Pass "
            "--judge-at-gate to end each run at its first gate, and judge it there.",
        )


class _Absent:
    """An audience that passes on only warnings."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn

    def began(self, run_id: str, run: Workflow, resumed: bool) -> None: ...

    def happened(self, record: Record, run: Workflow) -> None: ...

    def stands(self, run: Workflow, activities: Sequence[Activity], usd: float | None) -> None: ...

    def tell(self, message: str) -> None: ...

    def warn(self, message: str) -> None:
        self._warn(message)

    def ask(self, run_id: str, instance: str, still_waits: Callable[[], bool]) -> bool:
        return False
