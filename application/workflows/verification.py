"""Carrying out a workflow command that may need a step's evidence checked on the way."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Protocol

from waypost.application.caller import Caller
from waypost.application.runs.handler import Runs
from waypost.application.runs.update import RunUpdate
from waypost.domain import registry
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.events import Event
from waypost.domain.core.run import Command
from waypost.domain.workflow.commands import RecordCheck
from waypost.domain.workflow.events import CheckResult, CheckStarted
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Verify

PATIENCE_SECONDS = 20.0
"""How long a call waits for a check. The least patient clients give up after 60."""


class Checker(Protocol):
    def require_project(self) -> None:
        """Refuse if the folder in which checks are made is gone."""

    def check(self, verify: Verify) -> tuple[CheckResult, str] | None:
        """The result and the end of the output. None if the check was cut short by shutdown."""


class Verifier:
    """Checks run in the background, so a slow one blocks no call and survives an impatient one."""

    def __init__(self, runs: Runs, checker: Checker, patience: float = PATIENCE_SECONDS) -> None:
        self._runs = runs
        self._checker = checker
        self._patience = patience
        self._running: dict[tuple[str, int], Future[None]] = {}
        self._lock = Lock()

    def carry_out(
        self, run_id: str, command: Command, caller: Caller, request_id: str | None
    ) -> RunUpdate[Workflow]:
        update: RunUpdate[Workflow] = self._runs.execute(
            run_id, command, caller, request_id, self._decide_if_checkable
        )
        if not update.run.checking:
            return update
        visit = update.run.visit.number
        if check := self._begin(run_id, visit, caller):
            if not wait([check], self._patience).done:
                return update
            check.result()

        def unless_moved_on(run: Workflow, command: Command) -> Sequence[Event]:
            return registry.decide(run, command) if run.visit.number == visit else []

        second_id = request_id and f"{request_id[:190]}/checked"
        return self._runs.execute(
            run_id, command, caller, second_id, unless_moved_on, acknowledge=False
        )

    def _decide_if_checkable(self, run: Workflow, command: Command) -> Sequence[Event]:
        events = registry.decide(run, command)
        if CheckStarted in map(type, events):
            self._checker.require_project()
        return events

    def _begin(self, run_id: str, visit: int, caller: Caller) -> Future[None] | None:
        """Start the check unless it is under way here, or over. After a crash it starts afresh."""
        with self._lock:
            run: Workflow = self._runs.current(run_id).run
            if not run.checking or run.visit.number != visit or caller.read_only:
                return None
            if (run_id, visit) not in self._running:
                self._running[run_id, visit] = Future()
                Thread(target=self._check, args=(run_id, run, caller), daemon=True).start()
            return self._running[run_id, visit]

    def _check(self, run_id: str, run: Workflow, caller: Caller) -> None:
        assert run.current_step.verify
        done = self._running[run_id, run.visit.number]
        failure = None
        try:
            if found := self._checker.check(run.current_step.verify):
                self._runs.execute(run_id, RecordCheck(run.visit.number, *found), caller)
        except WaypostError as error:
            failure = error
        finally:
            with self._lock:
                del self._running[run_id, run.visit.number]
            done.set_exception(failure) if failure else done.set_result(None)
