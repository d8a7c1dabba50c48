"""A guided run in full, read back from the log."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from waypost.application.analytics.adherence import Adherence, CostReport
from waypost.application.analytics.statistics import Statistics
from waypost.application.workspace import Workspace
from waypost.domain.core.events import ActionClosed, Cost, Event, Verdict
from waypost.domain.core.vocabulary import Outcome, Result
from waypost.domain.guided.events import ModelReplied, ToolReturned


class Step(Struct, frozen=True):
    action_type: str
    thinking: str
    response: str
    tool_name: str | None
    tool_args: dict[str, Any] | None
    tool_result: str | None
    recommendation: list[str]
    followed_recommendation: bool
    """Also true where nothing was recommended."""

    result: Result
    cost: Cost | None
    duration_ms: float | None


class Trace(Struct, frozen=True):
    run_id: str
    task: str
    done: bool
    """Whether the model said that it had finished, as opposed to running out of turns."""

    outcome: Outcome | None
    steps: list[Step]
    turn_count: int
    measures: Adherence

    def action_type_counts(self) -> dict[str, int]:
        return self.measures.action_counts

    def transition_matrix(self) -> dict[str, dict[str, int]]:
        return self.measures.transitions

    def adherence_rate(self) -> float:
        """Followed moves over eligible moves. With none eligible it is 1.0, or 0.0 with no
        steps."""
        adherence = self.measures.adherence
        return float(bool(self.steps)) if adherence is None else adherence

    @property
    def cost(self) -> CostReport:
        """The run's cost and tokens. A cost that no provider reported is None."""
        return self.measures.cost

    @property
    def cost_stats(self) -> dict[str, dict[str, float]]:
        return {
            name: {"cost_usd": s.cost_usd or 0.0, "duration_ms": s.duration_ms, "calls": s.calls}
            for name, s in self.cost.per_action_type.items()
        }


def trace_of(workspace: Workspace, run_id: str) -> Trace:
    aggregate, records = workspace.runs.history(run_id)
    run, events = aggregate.state, [record.event for record in records]
    return Trace(
        run_id,
        run.task,
        run.finished and run.outcome != "abandoned",
        run.outcome,
        list(_steps(events)),
        sum(isinstance(event, ModelReplied) for event in events),
        Statistics(workspace).adherence(run_id),
    )


def _steps(events: Iterable[Event]) -> Iterator[Step]:
    turn, returned, recommended = None, None, list[str]()
    for event in events:
        match event:
            case ModelReplied():
                turn = event
            case ToolReturned(text):
                returned = text
            case Verdict():
                recommended = list(event.recommended)
            case ActionClosed():
                yield Step(
                    event.step,
                    turn.thinking if turn else "",
                    turn.response if turn else event.note,
                    event.tool or None,
                    turn.tool_args if turn and event.tool else None,
                    returned,
                    recommended,
                    not recommended or event.step in recommended,
                    event.result,
                    event.cost,
                    event.duration_ms,
                )
                turn, returned, recommended = None, None, []
