"""The reply that hands out a step, says why the run waits, or sums it up."""

from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from waypost.application.playbooks.plan import SAME_TASK, percent, unlocking
from waypost.application.runs.status import RunLine
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows import waiting
from waypost.domain.core.events import ActionClosed, BehaviorCompleted, StepSkipped
from waypost.domain.core.vocabulary import Evidence, Mode, Outcome, Result
from waypost.domain.workflow.skipping import forecast
from waypost.domain.workflow.state import Workflow, has

LOOKAHEAD = 25


class StepView(Struct, frozen=True, omit_defaults=True):
    id: str
    phase: str
    position: int
    required: bool
    missing_context: tuple[str, ...]
    prompt: str
    optional_context: tuple[str, ...] = ()
    unmet_dependencies: tuple[str, ...] = ()
    feedback: str = ""
    """Why the run came back to this step."""

    checked_by: tuple[str, ...] = ()
    needs_approval: bool = False


class Closed(Struct, frozen=True):
    id: str
    result: Result
    evidence: Evidence


class Skipped(Struct, frozen=True):
    id: str
    reason: str


class Progress(Struct, frozen=True):
    done: int
    skipped: int
    total: int


class Summary(Struct, frozen=True):
    completed: list[str]
    skipped: list[str]
    execution_rate: int
    outcome: Outcome | None
    failed: list[str]


class StepReply(Struct, frozen=True, omit_defaults=True):
    run_id: str
    status: Literal["step", "waiting", "finished"]
    step: StepView | None
    skipped: list[Skipped]
    next_step: int
    progress: Progress
    message: str
    closed: Closed | None = None
    waiting_for: waiting.WaitingFor | None = None
    notices: tuple[str, ...] = ()
    unlocking_context: dict[str, list[str]] | None = None
    priors: str | None = None
    summary: Summary | None = None
    open_runs: tuple[RunLine, ...] = ()
    """The playbook's other open runs, if this call started a new one."""


def naming_open_runs(reply: StepReply, open_runs: list[RunLine]) -> StepReply:
    if not open_runs:
        return reply
    notice = "This call started a new run." + SAME_TASK
    return replace(reply, open_runs=tuple(open_runs), message=f"{reply.message} {notice}")


def reply_to(update: RunUpdate[Workflow], priors: str | None) -> StepReply:
    run, process = update.run, update.run.definition
    closed, skipped = None, []
    notices: tuple[str, ...] = ()
    for event in update.events:
        if type(event) is ActionClosed:
            closed = Closed(event.step, event.result, event.evidence)
        elif type(event) is StepSkipped:
            skipped.append(Skipped(event.step, event.reason))
        elif type(event) is BehaviorCompleted:
            notices += process.stage_named[event.stage].on_completion
    total = len(process.steps)
    progress = Progress(run.closed.bit_count(), run.skipped.bit_count(), total)
    caveat = waiting.unverified(run, update.events)
    if run.finished:
        if run.position == total:
            notices += process.on_completion
        rate = percent(progress.done, total)
        passed, failed = run.named(run.closed & ~run.failed), run.named(run.failed)
        summary = Summary(passed, run.named(run.skipped), rate, run.outcome, failed)
        message = caveat + waiting.last_word(run) + _farewell(run, progress)
        return StepReply(
            update.run_id, "finished", None, skipped, total, progress, message, closed,
            notices=notices, summary=summary,
        )  # fmt: skip
    if run.step is None and not run.visit.capped:
        message = f"Call get_next_step with current_step {run.position}."
        return StepReply(update.run_id, "step", None, skipped, run.position, progress, message)
    step = _view(run)
    if step.phase:
        notices += process.stage_named[step.phase].rules
    held_up = waiting.waiting_for(run)
    strict = run.strict or process.strict
    return StepReply(
        update.run_id,
        "waiting" if held_up else "step",
        step,
        skipped,
        run.position + 1,
        progress,
        caveat + (waiting.explain(update.run_id, run) or _direction(run, step)),
        closed,
        held_up,
        notices,
        unlocking(islice(forecast(run), LOOKAHEAD)) or None if strict else None,
        priors,
    )


def _view(run: Workflow) -> StepView:
    step, positions = run.current_step, run.definition.positions
    unmet = [n for n in step.depends_on if n in positions and has(run.missed, positions[n])]
    return StepView(
        step.name,
        step.stage,
        run.position,
        step.required,
        run.lacks(step),
        step.prompt,
        step.could_use,
        tuple(unmet),
        run.visit.feedback,
        tuple(filter(None, (*step.verify.files, step.verify.command))) if step.verify else (),
        run.is_gate(run.position),
    )


def _direction(run: Workflow, step: StepView) -> str:
    message = "Read step.feedback first. " if step.feedback else ""
    if step.missing_context:
        message += f"Gather what is missing ({', '.join(step.missing_context)}). "
    message += (
        f"Do this step, then call get_next_step with current_step {run.position + 1} and a short "
        "note on what you did"
    )
    message += " (result 'failed' if it did not work)." if run.current_step.on_failure else "."
    may_skip = run.definition.allow_skipping or run.mode is not Mode.ENFORCE
    if not step.required and not step.needs_approval and may_skip:
        message += " It is optional: skip_step is fine."
    return message


def _farewell(run: Workflow, progress: Progress) -> str:
    tally = f"Finished, with {progress.done} of {progress.total} steps done"
    if run.failed:
        tally += f" ({run.failed.bit_count()} of them failed)"
    ask = "Call finish_run with outcome 'success' or 'failure', whichever is true of the work."
    return f"{tally} and {progress.skipped} skipped. " + (
        f"The outcome is {run.outcome}." if run.outcome else ask
    )
