"""Following a driven run in plain lines, one for each thing that happens."""

from collections.abc import Callable, Sequence
from datetime import datetime
from threading import Lock

import click

from waypost.application.driving.audience import Activity
from waypost.application.wording import duration, harmless, money, one_line
from waypost.domain.core import events as core
from waypost.domain.core.record import Record
from waypost.domain.workflow import events
from waypost.domain.workflow.flow.jobs import with_jobs
from waypost.domain.workflow.state import Workflow

MAX_CAUSE_LINES = 12
_COLOURS = {"passed": "green", "failed": "red", "waiting": "yellow"}

Ask = Callable[[str, str, Callable[[], bool]], bool]


class Lines:
    """Prints progress, to stderr if stdout is for JSON. `asker` is None if nobody can be asked."""

    def __init__(self, to_stderr: bool, asker: Ask | None) -> None:
        self._to_stderr = to_stderr
        self._asker = asker
        self._opened: dict[str, datetime] = {}
        self._finishing: set[str] = set()
        """The instances whose next command is a check or a merge."""
        self._warned: set[str] = set()
        self._lock = Lock()

    def began(self, run_id: str, run: Workflow, resumed: bool) -> None:
        self._finishing = {visit.instance.key for visit in with_jobs(run) if visit.submitted}
        self.tell(f"{'Resuming run' if resumed else 'Run'} {run_id} of {run.definition.name}")

    def happened(self, record: Record, run: Workflow) -> None:
        event = record.event
        key = getattr(event, "instance", "") or getattr(event, "step", "")
        match event:
            case core.ActionOpened(holder=core.Holder(worker)):
                self._start(record, key, worker and f"({worker})")
            case core.ActionOpened():
                self._finishing.discard(key)
            case core.CommandStarted() if key not in self._finishing:
                self._start(record, key, "(again)" * event.again)
            case core.OutcomeCheckStarted():
                self._finishing.add(key)
                self._line("checking", "the outcome")
            case events.MergeRequested():
                self._finishing.add(key)
            case events.CheckStarted() | events.KeptCheckStarted():
                self._finishing.add(key)
                self._line("checking", key)
            case core.ActionClosed(result=result, note=note, cost=cost):
                began = self._opened.pop(key, None)
                taken = began and duration((record.at - began).total_seconds() * 1_000)
                spent = cost and cost.usd is not None and money(cost.usd)
                figures = ", ".join(each for each in (taken, spent) if each)
                self._line(result, key, figures and f"({figures})", note * (result == "failed"))
            case core.StepSkipped(reason=reason):
                self._line("skipped", key, f"({one_line(reason)})")
            case core.StepWithdrawn(reason=reason) if self._opened.pop(key, None):
                self._line("stopped", key, f"({reason})")
            case core.ApprovalRequested():
                self._line("waiting", key, "(for a person)")
            case core.TimerSet(seconds=seconds, pause=True):
                self._line("pausing", key, f"({duration(seconds * 1_000)})")
            case events.MergeFinished(problem=problem):
                self._line("conflict" if problem else "merged", key)
            case events.RunMoved(folder):
                self.tell(f"Working in {folder}")

    def stands(self, run: Workflow, activities: Sequence[Activity], usd: float | None) -> None:
        """Do nothing, since plain lines report only changes."""

    def tell(self, message: str) -> None:
        self.print(harmless(message), self._to_stderr)

    def warn(self, message: str) -> None:
        with self._lock:
            is_new = message not in self._warned
            self._warned.add(message)
        if is_new:
            self.print(click.style(f"warning: {harmless(message)}", fg="yellow"), True)

    def ask(self, run_id: str, instance: str, still_waits: Callable[[], bool]) -> bool:
        return bool(self._asker and self._asker(run_id, instance, still_waits))

    def close(self) -> None:
        """Do nothing, since there is no live view to clear."""

    def print(self, line: str, to_stderr: bool) -> None:
        click.echo(line, err=to_stderr)

    def _start(self, record: Record, key: str, detail: str) -> None:
        self._opened[key] = record.at
        self._line("started", key, detail)

    def _line(self, word: str, key: str, detail: str = "", cause: str = "") -> None:
        line = click.style(f"{word:9}", fg=_COLOURS.get(word)) + harmless(f"{key} {detail}")
        said = harmless(cause).splitlines()
        if len(said) > MAX_CAUSE_LINES:
            said[1 : 2 - MAX_CAUSE_LINES] = ["…"]
        quoted = [f"{'':9}> {each[:300]}".rstrip() for each in said]
        self.print("\n".join([line.rstrip(), *quoted]), self._to_stderr)
