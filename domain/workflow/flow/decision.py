"""The events of one command as they are decided, with the state that they lead to."""

from enum import Enum, auto

from waypost.domain.core.events import (
    BehaviorCompleted,
    Event,
    RunFinished,
    StepSkipped,
    StepWithdrawn,
    TimerEnded,
)
from waypost.domain.workflow.events import StepReady
from waypost.domain.workflow.evolve import evolve
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import has
from waypost.domain.workflow.state import Workflow


class Task(Enum):
    WAKE = auto()
    """See what can start in a group, or whether it has ended."""
    RETURN = auto()
    """Start a reopened step. Only its own condition can skip it."""
    START = auto()
    """Start a step's work without evaluating any condition."""


class Decision:
    """A decision in progress. Rules queue follow-up work on the `agenda`, to avoid recursion."""

    __slots__ = (
        "agenda",
        "computed",
        "events",
        "expected",
        "feedback",
        "finish",
        "judged",
        "jump_to",
        "run",
        "waived",
    )  # fmt: skip

    def __init__(self, run: Workflow, waived: tuple[str, ...] = ()) -> None:
        self.run = run
        self.waived = waived
        self.events: list[Event] = []
        self.computed = 0
        """The size as JSON of the values that expressions have given to the events."""
        self.agenda: list[tuple[Task, Instance]] = []
        self.finish: RunFinished | None = None
        """The run's end, which is recorded only after the verdict on the caller's move."""
        self.jump_to = 0
        """In a linear workflow, the position that the caller asked for."""
        self.expected = ""
        """The step that the caller should have done, if it went elsewhere."""
        self.judged = True
        self.feedback = ""

    def record(self, event: Event) -> None:
        self.events.append(event)
        self.run = evolve(self.run, event)

    def record_unless_plain(self, event: Event) -> None:
        """Record an event. A plain workflow only folds it, as the next opened step implies it."""
        if self.run.definition.is_plain:
            self.run = evolve(self.run, event)
        else:
            self.record(event)

    def then(self, task: Task, instance: Instance) -> None:
        self.agenda.append((task, instance))

    def key(self, instance: Instance) -> str:
        """Return an instance's key as events record it. It is empty in a plain workflow."""
        return "" if self.run.definition.is_plain else instance.key

    def forget_ready(self, instance: Instance) -> None:
        """Drop the `StepReady` event of a step that is taken within the same command."""
        for n in range(len(self.events) - 1, -1, -1):
            event = self.events[n]
            if type(event) is StepReady and (event.instance or event.step) == instance.key:
                del self.events[n]
                return

    def skip(self, instance: Instance, skipped: StepSkipped) -> None:
        self.end_timers(instance)
        self.record(skipped)
        self.end_stage(instance)

    def end_stage(self, left: Instance) -> None:
        """Mark the end of the stage just left, unless nothing in it was done."""
        stage, process = left.step.stage, self.run.definition
        if stage and left.node.parent is process.root and not left.suffix:
            span, top = process.spans[stage], process.root.children
            if span.stop == left.node.slot + 1:
                leaves = range(top[span.start].leaves.start, left.node.leaves.stop)
                if any(has(self.run.closed, leaf) for leaf in leaves):
                    self.record(BehaviorCompleted(stage))

    def end_timers(self, outer: Instance) -> None:
        for _, timed in list(self.run.timers.values()):
            if timed.is_within(outer):
                self.record(TimerEnded(timed.step.name, timed.key))

    def withdraw(self, instance: Instance, reason: str) -> None:
        """Cancel whatever is active at or inside an instance."""
        self.end_timers(instance)
        for visit in self.run.visits():
            if (inner := visit.instance).is_within(instance) and inner.is_leaf:
                self.record(StepWithdrawn(inner.step.name, reason, self.key(inner)))
        if instance.key in self.run.scopes or instance.key in self.run.active:
            self.record(StepWithdrawn(instance.step.name, reason, instance.key))
