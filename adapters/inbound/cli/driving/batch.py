"""`waypost experiment run`: a line for each task, and why it stopped."""

from pathlib import Path

import click

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.cli.driving.main import terms_of
from waypost.adapters.inbound.cli.output import warn
from waypost.adapters.inbound.cli.stopping import cancelled_by_signals
from waypost.adapters.outbound.task_files import TaskFile
from waypost.application.driving.report import Report
from waypost.application.experiments.batch import Batch
from waypost.application.experiments.tasks import Task
from waypost.application.wording import harmless, money, one_line, several

_AGAIN = "The same command goes on from here."
_STOPS = {
    "verdict": "There is a verdict.",
    "tasks": "Every task has been run. Add more, or raise --passes.",
    "budget": "The budget is spent. To go on, raise --max-cost.",
    "fault": _AGAIN,
    "interrupted": f"It was interrupted. {_AGAIN}",
}


class Progress:
    def __init__(self) -> None:
        self._warned: set[str] = set()

    def finished(self, task: Task, report: Report, done: int, of: int) -> None:
        line = f"[{done:,}/{of:,}] {report.run_id[:8]} {report.outcome or 'unknown':8}"
        click.echo(harmless(f"{line} {one_line(task.text, 60)}"), err=True)

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn([message])


def run_batch(
    app: App, name: str, file: Path, jobs: int, max_cost: float | None, passes: int, at_gate: bool
) -> Batch:
    source = TaskFile(file, app.batches.arms(name)[0].inputs, app.settings.limits.definition_bytes)
    tasks, terms = source.read(), terms_of(app, jobs, max_cost)
    warn(f"{file}: '{each}' is no input of '{name}', so it is ignored." for each in source.ignored)
    with cancelled_by_signals() as interrupted:
        return app.batches.run(name, tasks, terms, Progress(), interrupted, passes, at_gate)


def last_words(batch: Batch) -> str:
    cost = "" if batch.cost_usd is None else f", at a cost of {money(batch.cost_usd)}"
    spent = f"{several(batch.runs, 'run')} of these tasks{cost}."
    fault = batch.message if batch.stopped_by == "fault" else ""
    return " ".join(filter(None, [spent, fault, _STOPS[batch.stopped_by]]))
