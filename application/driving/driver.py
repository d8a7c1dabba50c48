"""The loop that takes a run as far as it can go.

All of its state comes from the log, so another driver can take over at any moment.
"""

from time import monotonic

from waypost.application.driving.dispatch import Dispatcher, new_steps
from waypost.application.driving.drive import Drive
from waypost.application.driving.folders import Folders
from waypost.application.driving.ledger import Ledger
from waypost.application.driving.moving import OtherCheckout
from waypost.application.driving.report import Report, Stop, report_of
from waypost.application.driving.tasks import Tasks
from waypost.application.runs.update import RunUpdate
from waypost.application.wording import money
from waypost.application.workflows import leases, timers
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.run import Finish
from waypost.domain.workflow.commands import LeaveOff, Proceed, Release, TakeOver
from waypost.domain.workflow.flow.jobs import with_jobs
from waypost.domain.workflow.flow.outcomes import left_failed
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

POLL_SECONDS = 0.05
IDLE_SECONDS = 0.25
"""The interval for polling when idle, and for checking leases."""


class Driver:
    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._audience = drive.audience
        self._ledger = Ledger(drive.workspace.runs, drive.run_id, drive.current().run.definition)
        self._folders = Folders(drive, self._ledger)
        self._tasks = Tasks()
        self._dispatcher = Dispatcher(drive, self._ledger, self._folders, self._tasks)
        self._folder: str | None = None
        """The work folder, once it has been entered."""
        self._leases_due = 0.0
        self._put_off: Visit | None = None
        self._told = ""
        """The last message that said what the driver is waiting for."""

    def run(self, resumed: bool) -> Report:
        """Drive the run. Raises `OtherCheckout` if its work cannot be done in this checkout."""
        update = self._drive.current()
        self._ledger.catch_up(update.version)
        self._audience.began(update.run_id, update.run, resumed)
        try:
            stop = self._enter(update.run) or self._loop()
        finally:
            self._tasks.cancel_all()
        return self._leave(stop)

    def _enter(self, run: Workflow) -> Stop | None:
        drive = self._drive
        if run.finished:  # only its outcome command can be left to do
            self._folder = run.folder
            return None
        try:
            self._folders.enter(run)
        except OtherCheckout:
            raise
        except WaypostError as error:
            return Stop("interrupted" if drive.interrupted.is_set() else "paused", error.message)
        run = drive.execute(TakeOver(drive.shell.runner)).run
        drive.jobs.stop_clocks(drive.run_id, run, drive.caller, lambda _: False)
        self._folder = run.folder
        return None

    def _loop(self) -> Stop:
        drive, tasks = self._drive, self._tasks
        while not drive.interrupted.is_set():
            self._see_to_leases()
            timers.fire(drive.workspace, drive.run_id, drive.caller)
            run = (update := self._look()).run
            if run.finished and not run.outcome_check:
                return Stop("finished")
            if run.folder != self._folder:
                return Stop("paused", f"Another driver has moved the run to {run.folder}.")
            for key, task in tasks.running.items():
                if isinstance(key, int) and run.numbered(key) is None:
                    task.cancel.set()
            is_due = not run.active or any(visit.decided for visit in run.active.values())
            if is_due and drive.execute(Proceed()).events:
                continue
            if not tasks.faults:
                self._dispatch(update)
            is_idle = not tasks.running and drive.current().version == update.version
            if is_idle and (stop := self._rest(run)):
                return stop
            tasks.collect(IDLE_SECONDS if is_idle else POLL_SECONDS)
        return Stop("interrupted", "It was interrupted.")

    def _dispatch(self, update: RunUpdate[Workflow]) -> None:
        try:
            self._dispatcher.dispatch(update)
        except WaypostError as fault:  # the active steps may still finish
            self._tasks.faults.append(fault)

    def _look(self) -> RunUpdate[Workflow]:
        update = self._drive.current()
        for record in self._ledger.catch_up(update.version):
            self._audience.happened(record, update.run)
        activities = [task.activity for task in self._tasks.running.values()]
        self._audience.stands(update.run, activities, self._ledger.usd)
        return update

    def _see_to_leases(self) -> None:
        """Renew this driver's leases, and free the steps of dead drivers.

        This runs before the timers, so that a dead driver's step is redone and not timed out.
        """
        drive, running = self._drive, self._tasks.running
        if monotonic() < self._leases_due:
            return
        self._leases_due, run = monotonic() + IDLE_SECONDS, drive.current().run
        own = [visit for visit in leases.held(run) if visit.number in running]
        leases.renew(drive.workspace, drive.run_id, own, drive.caller)
        lapsed = leases.lapsed(drive.workspace, drive.run_id, run, drive.shell.is_dead)
        if numbers := tuple(number for number in lapsed if number not in running):
            drive.execute(Release(numbers, leases.GONE))

    def _rest(self, run: Workflow) -> Stop | None:
        """Decide what an idle driver does: stop, ask the person, or keep waiting."""
        terms, visits = self._drive.terms, run.visits()
        if self._tasks.faults:
            return Stop("paused", self._tasks.faults[0].message)
        if self._dispatcher.is_over_budget and new_steps(run):
            spent = f"The run has cost {money(self._ledger.usd or 0)}"
            return Stop("paused", f"{spent}, and --max-cost is {money(terms.max_cost)}.")
        elsewhere = leases.held(run) + [visit for visit in with_jobs(run) if visit.runner]
        waiting = [visit.instance.key for visit in visits if visit.waiting]
        is_pausing = any(visit.instance.step.waits and not visit.submitted for visit in visits)
        if elsewhere:
            key = elsewhere[0].instance.key or "outcome"
            self._tell(f"Waiting for '{key}', which another worker holds.")
        elif waiting and not self._ask(run, waiting[0]) and not (terms.wait or is_pausing):
            return Stop("waiting", f"'{waiting[0]}' waits for a person.")
        return None

    def _ask(self, run: Workflow, key: str) -> bool:
        """Ask the person about a gate, once. The work is committed first, so that they can try
        it."""
        drive, asked = self._drive, run.active[key]
        if asked == self._put_off:
            return False

        def still_waits() -> bool:
            timers.fire(drive.workspace, drive.run_id, drive.caller)
            visit = drive.current().run.numbered(asked.number)
            return bool(visit and visit.waiting) and not drive.interrupted.is_set()

        self._commit(run)
        goes_on = self._audience.ask(drive.run_id, key, still_waits)
        self._put_off = None if goes_on else asked
        return goes_on

    def _tell(self, message: str) -> None:
        if message != self._told:
            self._told = message
            self._audience.tell(message)

    def _commit(self, run: Workflow) -> str:
        try:
            return self._folders.commit(run)
        except WaypostError as error:
            self._audience.warn(error.message)
            return ""

    def _leave(self, stop: Stop) -> Report:
        drive, run = self._drive, self._drive.current().run
        own = [v for v in run.visits() if v.holder and v.holder.driver == drive.shell.runner]
        own += [visit for visit in with_jobs(run) if visit.runner in ("", drive.shell.runner)]
        run = drive.execute(Release(tuple(v.number for v in own), "its driver stopped")).run
        if run.finished and not (run.outcome or run.definition.outcome):
            failed = left_failed(run)
            why = f"'{failed[0].instance.key}' was left failed." if failed else ""
            run = drive.execute(Finish("failure" if failed else "success", why, "rules")).run
        is_here = run.finished or run.folder == self._folder
        branch = self._commit(run) if is_here and stop.status != "interrupted" else ""
        if is_here and not run.finished:
            drive.execute(LeaveOff(drive.shell.runner, stop.status))
        update = self._look()
        return report_of(update, stop, self._ledger, branch, self._folders.tidy(update.run))
