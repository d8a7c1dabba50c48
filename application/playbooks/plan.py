"""The plan that is returned when a run starts."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict, replace

from waypost.application.playbooks.step_reply import (
    Progress,
    Skipped,
    Status,
    StepReply,
    StepView,
    Summary,
)
from waypost.application.playbooks.tickets import Purpose, Ticket
from waypost.application.runs.replies import RunLine
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows.waiting import WaitingFor
from waypost.domain.core.vocabulary import Mode, Outcome
from waypost.domain.workflow.flow.skipping import forecast
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Step

SAME_TASK = (
    " If one of open_runs is this same task, finish this run as abandoned and go on with that "
    "one: get_status(run_id) says how."
)


class PlannedStep(Struct, frozen=True):
    id: str
    phase: str
    will_run: bool
    reasons: list[str]


class PlannedPhase(Struct, frozen=True):
    name: str
    description: str
    total_steps: int
    executable_steps: int


class Plan(Struct, frozen=True):
    run_id: str
    workflow_id: str
    name: str
    description: str
    mode: Mode
    total_steps: int
    executable_steps: int
    execution_rate: int
    phases: list[PlannedPhase]
    steps: list[PlannedStep]
    unlocking_context: dict[str, list[str]]
    skip_conditions: dict[str, str]
    """Reasons not to use this workflow at all."""

    agent_instructions: str
    reminders: tuple[str, ...]
    open_runs: list[RunLine]
    message: str
    ticket: str


class Begun(Plan, frozen=True, omit_defaults=True):
    """A plan with the keys of the reply that handed out the first step."""

    status: Status
    step: StepView | None
    skipped: list[Skipped]
    next_step: int
    progress: Progress
    waiting_for: WaitingFor | None = None
    notices: tuple[str, ...] = ()
    priors: str | None = None
    summary: Summary | None = None
    ready: list[str] | None = None
    outcome: Outcome | None = None


def plan_of(update: RunUpdate[Workflow], open_runs: list[RunLine]) -> Plan:
    process = update.run.definition
    ahead = list(forecast(_before_any_step(update.run)))
    steps = [PlannedStep(step.name, step.stage, not why, why) for step, why, _ in ahead]
    executable = sum(step.will_run for step in steps)
    phases = []
    for name, stage in process.stage_named.items():
        inside = [
            steps[n] for slot in process.spans[name] for n in process.root.children[slot].leaves
        ]
        will_run = sum(step.will_run for step in inside)
        phases.append(PlannedPhase(name, stage.description, len(inside), will_run))
    message = f"Call get_next_step with run_id '{update.run_id}' and current_step 0."
    if open_runs:
        message += SAME_TASK
    return Plan(
        update.run_id,
        process.name,
        process.title,
        process.description,
        update.run.mode,
        len(steps),
        executable,
        percent(executable, len(steps)),
        phases,
        steps,
        unlocking(ahead),
        process.not_for,
        process.instructions,
        process.reminders,
        open_runs,
        message,
        str(Ticket(update.run_id, Purpose.ASK_AGAIN, 0)),
    )


def begun(plan: Plan, reply: StepReply) -> Begun:
    first = {name: getattr(reply, name) for name in Begun.__struct_fields__[len(asdict(plan)) :]}
    message = reply.message + (SAME_TASK if plan.open_runs else "")
    return Begun(**asdict(replace(plan, message=message, ticket=reply.ticket)), **first)


def _before_any_step(run: Workflow) -> Workflow:
    return Workflow(
        definition=run.definition, mode=run.mode, task=run.task, inputs=run.inputs,
        setting=run.setting, context=run.context, servers=run.servers, strict=run.strict,
    )  # fmt: skip


def unlocking(ahead: Iterable[tuple[Step, list[str], tuple[str, ...]]]) -> dict[str, list[str]]:
    """Map each piece of missing context to the steps that will be skipped without it."""
    unlocks: dict[str, list[str]] = {}
    for step, _, missing in ahead:
        for name in missing:
            unlocks.setdefault(name, []).append(step.name)
    return unlocks


def percent(part: int, whole: int) -> int:
    return (200 * part + whole) // (2 * whole)
