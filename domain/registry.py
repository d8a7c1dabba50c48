"""Every kind of definition, version of the rules, topic and command, named in one place.

Each part of an aggregate is imported when it is first needed. A short-lived process such as a hook
can then read a run's events or its definition without importing its rules.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

from waypost.domain.core import events as core
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import StoreError
from waypost.domain.core.events import Event, RunStarted
from waypost.domain.core.observations import Join, ToolUse
from waypost.domain.core.run import Command, Finish, Run
from waypost.domain.core.vocabulary import Kind, Mode


class Rules(NamedTuple):
    """One version of an aggregate's behaviour. A released version never changes."""

    state: type[Run]
    decide: Callable[..., Sequence[Event]]
    evolve: Callable[[Any, Event], Any]
    format: int = 1
    """The oldest store format that can hold a run under these rules."""


class AggregateType(ABC):
    """A subclass gives each part as a cached property, which imports what that part needs."""

    is_about_code = False

    @property
    @abstractmethod
    def definition(self) -> type[Definition]: ...

    @property
    @abstractmethod
    def versions(self) -> Mapping[int, Rules]: ...

    @property
    @abstractmethod
    def commands(self) -> tuple[type[Command], ...]: ...

    @property
    @abstractmethod
    def topics(self) -> Mapping[str, type[Event]]: ...

    def renumbered(self, command: Command, recorded: Any, edited: Any) -> Command:
        """Translate a recorded command for a replay of its run under an edited definition."""
        return command


CORE_COMMANDS = (Finish, Join, ToolUse)
CORE_TOPICS: dict[str, type[Event]] = {
    "definition.pinned.v1": core.DefinitionPinned,
    "run.started.v1": core.RunStarted,
    "run.finished.v1": core.RunFinished,
    "run.outcome_set.v1": core.OutcomeSet,
    "run.outcome_check_started.v1": core.OutcomeCheckStarted,
    "run.outcome_check_finished.v1": core.OutcomeCheckFinished,
    "experiment.started.v1": core.ExperimentStarted,
    "experiment.stopped.v1": core.ExperimentStopped,
    "run.reopened.v1": core.RunReopened,
    "run.paused.v1": core.RunPaused,
    "run.resumed.v1": core.RunResumed,
    "run.erased.v1": core.RunErased,
    "step.opened.v1": core.ActionOpened,
    "step.closed.v1": core.ActionClosed,
    "step.skipped.v1": core.StepSkipped,
    "step.withdrawn.v1": core.StepWithdrawn,
    "step.lease_renewed.v1": core.LeaseRenewed,
    "step.command_started.v1": core.CommandStarted,
    "timer.set.v1": core.TimerSet,
    "timer.ended.v1": core.TimerEnded,
    "stage.completed.v1": core.BehaviorCompleted,
    "move.followed.v1": core.RecommendationFollowed,
    "move.ignored.v1": core.RecommendationIgnored,
    "move.refused.v1": core.DepartureRefused,
    "model.failed.v1": core.ModelFailed,
    "approval.requested.v1": core.ApprovalRequested,
    "approval.granted.v1": core.ApprovalGranted,
    "approval.rejected.v1": core.ApprovalRejected,
    "approval.stale.v1": core.ApprovalStale,
    "agent.joined.v1": core.SessionJoined,
    "agent.tool_observed.v1": core.ToolObserved,
    "request.acknowledged.v1": core.RequestAcknowledged,
}
TOPIC_FORMATS: dict[str, int] = {
    "step.withdrawn.v1": 2,
    "step.lease_renewed.v1": 2,
    "step.command_started.v1": 2,
    "timer.set.v1": 2,
    "timer.ended.v1": 2,
    "workflow.inputs_given.v1": 2,
    "workflow.step_ready.v1": 2,
    "workflow.output_given.v1": 2,
    "workflow.gate_waived.v1": 2,
    "workflow.group_started.v1": 2,
    "workflow.group_stopped.v1": 2,
    "workflow.group_ended.v1": 2,
    "workflow.group_resumed.v1": 2,
    "workflow.round_started.v1": 2,
    "workflow.route_taken.v1": 2,
    "workflow.steps_reopened.v1": 2,
    "workflow.branch_chosen.v1": 2,
    "workflow.run_moved.v1": 2,
    "workflow.driver_joined.v1": 2,
    "workflow.driver_left.v1": 2,
    "workflow.worktree_opened.v1": 2,
    "workflow.merge_requested.v1": 2,
    "workflow.merge_finished.v1": 2,
    "workflow.step_deferred.v1": 2,
    "workflow.kept_check_started.v1": 2,
    "workflow.kept_check_finished.v1": 2,
    "approval.stale.v1": 2,
    "run.outcome_check_started.v1": 2,
    "run.outcome_check_finished.v1": 2,
    "experiment.started.v1": 2,
    "experiment.stopped.v1": 2,
    "request.acknowledged.v1": 2,
    "model.failed.v1": 2,
}
"""The store format that introduced each topic, if it is later than the first."""


class _Workflow(AggregateType):
    is_about_code = True

    @cached_property
    def definition(self) -> type[Definition]:
        from waypost.domain.workflow import process

        return process.Process

    @cached_property
    def versions(self) -> Mapping[int, Rules]:
        from waypost.domain.workflow import decide, evolve, state
        from waypost.domain.workflow.v1 import rules as v1

        return {
            1: Rules(state.Workflow, v1.decide, evolve.evolve),
            2: Rules(state.Workflow, decide.decide, evolve.evolve, format=2),
        }

    @cached_property
    def commands(self) -> tuple[type[Command], ...]:
        from waypost.domain.workflow import commands

        return (
            commands.Select,
            commands.Advance,
            commands.Skip,
            commands.Fetch,
            commands.Close,
            commands.Adopt,
            commands.RecordCheck,
            commands.Answer,
            commands.Submit,
            commands.AskAgain,
            commands.Claim,
            commands.Renew,
            commands.StartCommand,
            commands.RecordCommand,
            commands.Expire,
            commands.Retry,
            commands.JudgeAtGate,
            commands.TakeOver,
            commands.Proceed,
            commands.Observe,
            commands.Release,
            commands.WriteOff,
            commands.Isolate,
            commands.RecordMerge,
            commands.Move,
            commands.LeaveOff,
        )

    @cached_property
    def topics(self) -> Mapping[str, type[Event]]:
        from waypost.domain.workflow import events

        return {
            "workflow.plan_set.v1": events.PlanSet,
            "workflow.context_declared.v1": events.ContextDeclared,
            "workflow.instructions_fetched.v1": events.InstructionsFetched,
            "workflow.project_confirmed.v1": events.ProjectConfirmed,
            "workflow.check_started.v1": events.CheckStarted,
            "workflow.check_finished.v1": events.CheckFinished,
            "workflow.step_deferred.v1": events.StepDeferred,
            "workflow.kept_check_started.v1": events.KeptCheckStarted,
            "workflow.kept_check_finished.v1": events.KeptCheckFinished,
            "workflow.inputs_given.v1": events.InputsGiven,
            "workflow.step_ready.v1": events.StepReady,
            "workflow.output_given.v1": events.OutputGiven,
            "workflow.gate_waived.v1": events.GateWaived,
            "workflow.group_started.v1": events.GroupStarted,
            "workflow.group_stopped.v1": events.GroupStopped,
            "workflow.group_ended.v1": events.GroupEnded,
            "workflow.group_resumed.v1": events.GroupResumed,
            "workflow.round_started.v1": events.RoundStarted,
            "workflow.route_taken.v1": events.RouteTaken,
            "workflow.steps_reopened.v1": events.StepsReopened,
            "workflow.branch_chosen.v1": events.BranchChosen,
            "workflow.run_moved.v1": events.RunMoved,
            "workflow.driver_joined.v1": events.DriverJoined,
            "workflow.driver_left.v1": events.DriverLeft,
            "workflow.worktree_opened.v1": events.WorktreeOpened,
            "workflow.merge_requested.v1": events.MergeRequested,
            "workflow.merge_finished.v1": events.MergeFinished,
        }

    def renumbered(self, command: Command, recorded: Any, edited: Any) -> Command:
        from waypost.domain.workflow.renumbering import renumbered

        return renumbered(command, recorded, edited)


class _Guided(AggregateType):
    @cached_property
    def definition(self) -> type[Definition]:
        from waypost.domain.guided import catalog

        return catalog.Catalog

    @cached_property
    def versions(self) -> Mapping[int, Rules]:
        from waypost.domain.guided import decide, state

        return {1: Rules(state.GuidedRun, decide.decide, state.evolve)}

    @cached_property
    def commands(self) -> tuple[type[Command], ...]:
        from waypost.domain.guided import commands

        return (
            commands.Begin,
            commands.Report,
            commands.Declare,
            commands.RecordFailedTurn,
            commands.Reopen,
            commands.Import,
        )

    @cached_property
    def topics(self) -> Mapping[str, type[Event]]:
        from waypost.domain.guided import events

        return {
            "guided.recommendation_adjusted.v1": events.RecommendationAdjusted,
            "guided.model_replied.v1": events.ModelReplied,
            "guided.tool_returned.v1": events.ToolReturned,
        }


class _Dialogue(AggregateType):
    @cached_property
    def definition(self) -> type[Definition]:
        from waypost.domain.dialogue import script

        return script.Script

    @cached_property
    def versions(self) -> Mapping[int, Rules]:
        from waypost.domain.dialogue import decide, state

        return {
            1: Rules(state.Dialogue, decide.decide, state.evolve),
            # Same as version 1 for older definitions. 0.1.0 would ignore guards and shared slots.
            2: Rules(state.Dialogue, decide.decide, state.evolve, format=2),
        }

    @cached_property
    def commands(self) -> tuple[type[Command], ...]:
        from waypost.domain.dialogue import commands

        return (commands.Turn, commands.RecordResult, commands.Erase)

    @cached_property
    def topics(self) -> Mapping[str, type[Event]]:
        from waypost.domain.dialogue import events

        return {
            "dialogue.opened.v1": events.ConversationOpened,
            "dialogue.turn_taken.v1": events.TurnTaken,
            "dialogue.flow_started.v1": events.FlowStarted,
            "dialogue.flow_queued.v1": events.FlowQueued,
            "dialogue.flow_resumed.v1": events.FlowResumed,
            "dialogue.flow_ended.v1": events.FlowEnded,
            "dialogue.flow_rewound.v1": events.FlowRewound,
            "dialogue.jumped.v1": events.Jumped,
            "dialogue.slot_filled.v1": events.SlotFilled,
            "dialogue.slot_rejected.v1": events.SlotRejected,
            "dialogue.slots_cleared.v1": events.SlotsCleared,
            "dialogue.correction_too_late.v1": events.CorrectionTooLate,
            "dialogue.confirmation_answered.v1": events.ConfirmationAnswered,
            "dialogue.action_requested.v1": events.ActionRequested,
            "dialogue.action_answered.v1": events.ActionAnswered,
            "dialogue.action_failed.v1": events.ActionFailed,
            "dialogue.message_sent.v1": events.MessageSent,
            "dialogue.caller_warned.v1": events.CallerWarned,
            "dialogue.handed_off.v1": events.HandedOff,
            "dialogue.limit_reached.v1": events.LimitReached,
        }


class _Routine(AggregateType):
    @cached_property
    def definition(self) -> type[Definition]:
        from waypost.domain.routine import script

        return script.Script

    @cached_property
    def versions(self) -> Mapping[int, Rules]:
        from waypost.domain.routine import decide, state, versions

        return {
            1: Rules(versions.RoutineV1, decide.decide, state.evolve),
            2: Rules(state.Routine, decide.decide, state.evolve, format=2),
        }

    @cached_property
    def commands(self) -> tuple[type[Command], ...]:
        from waypost.domain.routine import commands

        return (
            commands.Begin,
            commands.TakeOver,
            commands.Send,
            commands.RecordReply,
            commands.RecordLook,
            commands.SettleDoubt,
            commands.Pause,
            commands.SendByHand,
            commands.RecordByHand,
            commands.Save,
        )

    @cached_property
    def topics(self) -> Mapping[str, type[Event]]:
        from waypost.domain.routine import events

        return {
            "routine.begun.v1": events.RoutineBegun,
            "routine.taken_over.v1": events.RunTakenOver,
            "routine.command_sent.v1": events.CommandSent,
            "routine.command_answered.v1": events.CommandAnswered,
            "routine.check_due.v1": events.CheckDue,
            "routine.check_made.v1": events.CheckMade,
            "routine.step_retried.v1": events.StepRetried,
            "routine.doubt_settled.v1": events.DoubtSettled,
            "routine.pass_completed.v1": events.PassCompleted,
            "routine.loop_repeated.v1": events.LoopRepeated,
            "routine.loop_left.v1": events.LoopLeft,
        }


TOPIC_PREFIXES: dict[str, AggregateType] = {
    "workflow": _Workflow(),
    "guided": _Guided(),
    "dialogue": _Dialogue(),
    "routine": _Routine(),
}
"""The first word of an aggregate's own topics."""

KINDS: dict[Kind, AggregateType] = {
    "bot": TOPIC_PREFIXES["workflow"],
    "playbook": TOPIC_PREFIXES["workflow"],
    "catalog": TOPIC_PREFIXES["guided"],
    "dialogue": TOPIC_PREFIXES["dialogue"],
    "routine": TOPIC_PREFIXES["routine"],
}


def aggregate_for(kind: Kind) -> AggregateType:
    return KINDS[kind]


def rules_for(kind: Kind, version: int) -> Rules:
    if rules := aggregate_for(kind).versions.get(version):
        return rules
    raise StoreError(
        "Store is newer",
        f"A {kind} run follows version {version} of the rules, which this waypost does not know. "
        "Upgrade waypost.",
    )


def start(definition: Definition, mode: Mode, task: str = "") -> RunStarted:
    """The first event of a new run, which follows the latest rules."""
    latest = max(aggregate_for(definition.kind).versions)
    return RunStarted(definition.name, definition.kind, definition.digest, mode, task, latest)


def initial_state(definition: Definition, started: RunStarted) -> Any:
    state = rules_for(definition.kind, started.rules).state
    return state(
        definition=definition, mode=started.mode, task=started.task, rules=started.rules,
        folder=started.folder, code=started.code,
    )  # fmt: skip


def decide(run: Run, command: Command, **extra: object) -> Sequence[Event]:
    """Decide a command under the rules that its run started with."""
    return rules_for(run.definition.kind, run.rules).decide(run, command, **extra)


def event_type(topic: str) -> type[Event] | None:
    aggregate = TOPIC_PREFIXES.get(topic.partition(".")[0])
    return (aggregate.topics if aggregate else CORE_TOPICS).get(topic)


@cache
def topic_of(event: type[Event]) -> str:
    tables = chain([CORE_TOPICS], (each.topics for each in TOPIC_PREFIXES.values()))
    return next(topic for table in tables for topic, known in table.items() if known is event)
