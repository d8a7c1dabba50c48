"""What a caller is told about a routine's run."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from waypost.application.runs.replies import NextCall
from waypost.application.runs.update import RunUpdate
from waypost.domain.core.events import ActionClosed, StepSkipped
from waypost.domain.routine.state import Routine


class Progress(Struct, frozen=True):
    """Reports that a step ended. `version` is the run's version, so it only ever grows."""

    run_id: str
    version: int
    step: str
    description: str
    result: Literal["passed", "failed", "skipped"]
    note: str

    def __str__(self) -> str:
        line = f"Step {self.step} {self.result}: {self.description}"
        return f"{line} ({self.note})" if self.note else line


class Doubt(Struct, frozen=True):
    step: str
    command: str


class RunReport(Struct, frozen=True, kw_only=True):
    """A routine's status. `success` is None while it runs, and False while it waits."""

    run_id: str
    status: Literal["running", "waiting", "finished"]
    success: bool | None
    routine_name: str
    total_steps: int
    completed_steps: int
    loops_completed: int
    current_step: str | None
    errors: list[str]
    stop_reason: str | None
    aborted_at_step: str | None
    in_doubt: Doubt | None
    next_call: NextCall | None
    message: str


def progress_in(update: RunUpdate[Routine]) -> Iterator[Progress]:
    script = update.run.definition
    for version, event in enumerate(update.events, update.version - len(update.events) + 1):
        if isinstance(event, ActionClosed | StepSkipped):
            step = script.steps[script.positions[event.step]]
            about = (update.run_id, version, step.name, step.description or step.line or "wait")
            if isinstance(event, ActionClosed):
                yield Progress(*about, event.result, event.note)
            else:
                yield Progress(*about, "skipped", event.reason)


def report_of(update: RunUpdate[Routine], driven: bool) -> RunReport:
    run, run_id = update.run, update.run_id
    running = driven and not run.paused and not run.finished
    waiting = not running and not run.finished
    doubt = Doubt(run.current_step.name, run.line) if waiting and run.due == "reply" else None
    reason = (run.paused or "its process ended") if waiting else run.stop_reason
    arguments = {"routine": run.definition.name, "run_id": run_id}
    if run.finished:
        next_call = None
        message = f"The run is over: {run.outcome}. {_afterword(run)}"
    elif running:
        next_call = NextCall("get_status", {"run_id": run_id}, "to see how far it is")
        message = (
            "The run is still going. get_status follows it, execute_routine with this run_id "
            "waits for it, and finish_run ends it."
        )
    elif doubt and run.paused.startswith("in doubt"):
        when = "with in_doubt 'resend' if the command had no effect, or 'skip' if it had"
        next_call = NextCall("execute_routine", arguments, when)
        message = f"Step {doubt.step} is {reason}. Look at the program, then go on {when}."
    else:
        next_call = NextCall("execute_routine", arguments, "to go on from where it stopped")
        message = f"The run stopped at step {run.current_step.name} ({reason}). It can be resumed."
    return RunReport(
        run_id=run_id,
        status="running" if running else "waiting" if waiting else "finished",
        success=None if running else run.outcome == "success",
        routine_name=run.definition.name,
        total_steps=len(run.definition.steps),
        completed_steps=run.completed,
        loops_completed=run.loops,
        current_step=None if run.finished else run.current_step.name,
        errors=[*run.errors, *([f"Step {run.current_step.name}: {reason}"] if waiting else [])],
        stop_reason=reason or None,
        aborted_at_step=run.aborted_at,
        in_doubt=doubt,
        next_call=next_call,
        message=message,
    )


def _afterword(run: Routine) -> str:
    if run.aborted_at:
        return (
            f"Step {run.aborted_at} failed: see errors. Once that is put right, execute_routine "
            "with that start_step begins a new run there."
        )
    return "Some steps failed: see errors." if run.errors else "Nothing more to call."
