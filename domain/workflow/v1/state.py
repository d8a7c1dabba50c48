"""The state of a version 1 run, as a fold over its events."""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from waypost.domain.core import run as core
from waypost.domain.core.events import (
    ActionClosed,
    ActionOpened,
    ApprovalGranted,
    ApprovalRejected,
    ApprovalRequested,
    Event,
    StepSkipped,
    ToolObserved,
    Verdict,
)
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.events import (
    CheckFinished,
    CheckResult,
    CheckStarted,
    ContextDeclared,
    InstructionsFetched,
    PlanSet,
    ProjectConfirmed,
)
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Route, Step


class Visit(Struct, frozen=True):
    """One attempt at one step. A check or an approval counts for this visit only."""

    number: int = 0
    feedback: str = ""
    fetched: bool = False
    observed: bool = False
    note: str = ""
    check: CheckResult | Literal["running"] | None = None
    output: str = ""
    approval: Literal["pending", "granted", "rejected"] | None = None
    capped: bool = False
    objection: str = ""


class Workflow(core.Run, frozen=True, kw_only=True):
    """The state. Sets of steps are bitmasks, so a move copies almost nothing."""

    definition: Process
    position: int = 0
    """The current step; with none, the place from which to look for the next."""

    visit: Visit = Visit()
    closed: int = 0
    skipped: int = 0
    missed: int = 0
    """The required steps that the caller skipped."""

    failed: int = 0
    """The closed steps that failed and were left behind."""

    failures: dict[str, int] = field(default_factory=dict)
    last_failed: int = -1
    context: frozenset[str] = frozenset()
    servers: tuple[str, ...] | None = None
    strict: bool = False
    confirmed: bool = False

    @property
    def current_step(self) -> Step:
        return self.definition.steps[self.position]

    @property
    def waiting(self) -> bool:
        return not self.finished and self.visit.approval == "pending"

    @property
    def checking(self) -> bool:
        return not self.finished and self.visit.check == "running"

    @property
    def unconfirmed(self) -> bool:
        return self.step is not None and self.current_step.needs_confirmation and not self.confirmed

    @property
    def route(self) -> Route | None:
        return next(iter(self.current_step.routes), None)

    @property
    def routed_from(self) -> int | None:
        """The step whose failure led to the current one."""
        return self.last_failed if self.visit.feedback else None

    def is_gate(self, position: int) -> bool:
        process = self.definition
        return process.steps[position].approval or (
            process.gate_stages_under_enforce
            and self.mode is Mode.ENFORCE
            and process.ends_stage(position)
        )

    def lacks(self, step: Step) -> tuple[str, ...]:
        return tuple([name for name in step.needs if name not in self.context])


def evolve(run: Workflow, event: Event) -> Workflow:
    match event:
        case Verdict():
            return run
        case ActionOpened():
            return _opened(run, event)
        case ActionClosed():
            return _closed(run, event)
        case StepSkipped():
            return _skipped(run, event)
        case ContextDeclared(names):
            return replace(run, context=run.context.union(names))
        case PlanSet(strict, servers):
            return replace(run, strict=strict, servers=servers)
        case ProjectConfirmed():
            return replace(run, confirmed=True)
        case InstructionsFetched():
            return _during_visit(run, fetched=True)
        case ToolObserved(step) if step == run.step:
            return _during_visit(run, observed=True)
        case CheckStarted(_, note):
            return _during_visit(run, check="running", note=note)
        case CheckFinished(_, result, output):
            return _during_visit(run, check=result, output=output)
        case ApprovalRequested(step, why, note):
            run = replace(run, position=run.definition.positions[step])
            return _during_visit(run, approval="pending", capped=why == "cap", note=note)
        case ApprovalGranted(step):
            if run.visit.capped:
                run = replace(run, failures=run.failures | {step: 1})
            return _during_visit(run, approval="granted")
        case ApprovalRejected(reason=reason):
            return _during_visit(run, approval="rejected", objection=reason)
    return core.evolve(run, event)


def _opened(run: Workflow, event: ActionOpened) -> Workflow:
    position = run.definition.positions[event.step]
    before = (1 << position) - 1  # going back reopens every step from here on
    return replace(
        run,
        step=event.step,
        position=position,
        visit=Visit(run.visit.number + 1, event.feedback),
        closed=run.closed & before,
        skipped=run.skipped & before,
        missed=run.missed & before,
        failed=run.failed & before,
    )


def _closed(run: Workflow, event: ActionClosed) -> Workflow:
    position = run.definition.positions[event.step]
    if event.result == "failed":
        failures = run.failures | {event.step: run.failures.get(event.step, 0) + 1}
        failed = run.failed | 1 << position
        run = replace(run, failed=failed, failures=failures, last_failed=position)
    return replace(
        run,
        step=None,
        position=position + 1,
        visit=Visit(run.visit.number + 1),
        closed=run.closed | 1 << position,
        context=run.context.union(event.outputs) if event.outputs else run.context,
    )


def _skipped(run: Workflow, event: StepSkipped) -> Workflow:
    position = run.definition.positions[event.step]
    missed = event.by == "caller" and run.definition.steps[position].required
    return replace(
        run,
        step=None,
        position=position + 1,
        visit=Visit(run.visit.number),
        skipped=run.skipped | 1 << position,
        missed=run.missed | missed << position,
    )


def _during_visit(run: Workflow, **changes: object) -> Workflow:
    return replace(run, visit=replace(run.visit, **changes))
