"""The threads that do a driver's work while its main loop watches the run."""

from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from waypost.application.driving.agents import AgentFault
from waypost.application.driving.audience import Activity
from waypost.domain.core.errors import WaypostError

Key = int | str
"""The number of a visit, or the instance whose worktree is being prepared."""


class Task(NamedTuple):
    activity: Activity
    cancel: Event
    counts: bool
    """Whether it takes up one of `--jobs`."""


class Tasks:
    """The running tasks, for use by one thread. A task counts as running until it is collected."""

    def __init__(self) -> None:
        self.running: dict[Key, Task] = {}
        self.faults: list[WaypostError] = []
        self._ended: SimpleQueue[tuple[Key, BaseException | None]] = SimpleQueue()

    @property
    def busy(self) -> int:
        return sum(task.counts for task in self.running.values())

    def start(
        self, key: Key, activity: Activity, work: Callable[[Event], None], counts: bool = True
    ) -> None:
        self.running[key] = task = Task(activity, Event(), counts)
        Thread(target=self._carry_out, args=(key, work, task.cancel), daemon=True).start()

    def collect(self, seconds: float | None) -> None:
        """Wait for a task to end, then collect all that have ended."""
        while True:
            try:
                key, error = self._ended.get(timeout=seconds)
            except Empty:
                return
            task, seconds = self.running.pop(key), 0
            if isinstance(error, WaypostError):
                # A task frees its step before it reports an AgentFault, which can get it cancelled.
                if isinstance(error, AgentFault) or not task.cancel.is_set():
                    self.faults.append(error)
            elif error:
                raise error

    def cancel_all(self) -> None:
        for task in self.running.values():
            task.cancel.set()
        while self.running:
            self.collect(None)

    def _carry_out(self, key: Key, work: Callable[[Event], None], cancel: Event) -> None:
        try:
            work(cancel)
        except BaseException as error:  # noqa: BLE001 - `collect` raises it in the driver's thread
            self._ended.put((key, error))
        else:
            self._ended.put((key, None))
