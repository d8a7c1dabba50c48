"""The runs that this process drives. Each has a thread, so it outlives the call that began it."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack
from threading import Event, Lock, Thread
from time import monotonic

from waypost.application.caller import Caller
from waypost.application.routines.drive import Drive
from waypost.application.routines.ports import Bridge, Leases
from waypost.application.routines.report import Progress
from waypost.application.runs.handler import Runs
from waypost.application.runs.update import RunUpdate
from waypost.domain.core.errors import Refused, WaypostError
from waypost.domain.routine.commands import TakeOver
from waypost.domain.routine.events import Choice
from waypost.domain.routine.state import Routine

NEWS_SECONDS = 0.05

Going = tuple[Drive, Future[None]]


class Runner:
    def __init__(self, runs: Runs, leases: Leases) -> None:
        self._runs = runs
        self._leases = leases
        self._going: dict[str, Going] = {}
        self._lock = Lock()

    def drive(
        self,
        update: RunUpdate[Routine],
        bridge: Bridge,
        caller: Caller,
        in_doubt: Choice | None,
        request_id: str | None,
    ) -> Going | None:
        """Start driving a run, unless this process already drives it or the request is a repeat.

        An `update` with events is the one that started the run. Any other run is taken over.
        """
        run_id = update.run_id
        with self._lock, ExitStack() as unless_started:
            if run_id in self._going or update.repeated:
                if request_id and not (update.repeated or update.events):
                    # This call only waits. Store its id, so that a repeat cannot restart the run
                    # after a pause.
                    self._runs.execute(run_id, TakeOver(), caller, request_id, lambda *_: ())
                return self._going.get(run_id)
            lease = self._leases.take(run_id)
            if lease is None:
                raise Refused(
                    "Run in use",
                    f"Another process is driving run {run_id}. get_status follows it, and "
                    "finish_run ends it.",
                    run_id=run_id,
                )
            unless_started.enter_context(lease)
            if not update.events:
                update = self._runs.execute(run_id, TakeOver(), caller, request_id)
            if update.repeated:
                return None
            going = self._going[run_id] = Drive(self._runs, bridge, caller, update), Future()
            arguments = (*going, unless_started.pop_all(), in_doubt)
            Thread(target=self._work, args=arguments, daemon=True).start()
            return going

    def running(self, routine: str) -> str | None:
        """The id of a run of the routine that this process is driving."""
        with self._lock:
            drives = [drive for drive, _ in self._going.values() if not drive.run.finished]
        return next((d.run_id for d in drives if d.run.definition.name == routine), None)

    def is_driven(self, run_id: str) -> bool:
        return run_id in self._going or self._leases.is_held(run_id)

    def stop(self, run_id: str) -> None:
        """Return once this process will send nothing more for the run."""
        if going := self._going.get(run_id):
            going[0].stop.set()
            wait([going[1]])

    def close(self) -> None:
        for run_id in list(self._going):
            self.stop(run_id)

    def _work(
        self,
        drive: Drive,
        done: Future[None],
        lease: AbstractContextManager[object],
        in_doubt: Choice | None,
    ) -> None:
        failure = None
        try:
            with lease:
                drive.go(in_doubt)
        except WaypostError as error:
            failure = None if error.error == "Run finished" else error
        finally:
            with self._lock:
                del self._going[drive.run_id]
            done.set_exception(failure) if failure else done.set_result(None)


def follow(
    going: Going,
    timeout_ms: float | None,
    cancelled: Event | None,
    on_progress: Callable[[Progress], None] | None,
) -> None:
    """Pass on a run's progress until it stops or the time is up. Cancelling pauses the run."""
    drive, done = going
    deadline = monotonic() + (float("inf") if timeout_ms is None else timeout_ms / 1_000)
    while True:
        if cancelled and cancelled.is_set():
            drive.stop.set()
        over = wait([done], max(0, min(NEWS_SECONDS, deadline - monotonic()))).done
        if on_progress:
            for progress in drive.take_news():
                on_progress(progress)
        if over:
            return done.result()
        if monotonic() >= deadline:
            return None
