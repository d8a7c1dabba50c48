"""A guided run's `decide`: it turns a command into events."""

from waypost.domain.core import run as core
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import (
    ActionClosed,
    DepartureRefused,
    Event,
    ModelFailed,
    Paid,
    RecommendationFollowed,
    RecommendationIgnored,
    RunFinished,
    RunReopened,
)
from waypost.domain.core.vocabulary import Mode
from waypost.domain.guided import commands
from waypost.domain.guided.catalog import DONE
from waypost.domain.guided.events import ModelReplied, Source, ToolReturned
from waypost.domain.guided.recommending import recommend
from waypost.domain.guided.state import GuidedRun, evolve

MAX_NAMED = 50


def decide(run: GuidedRun, command: commands.GuidedCommand) -> list[Event]:
    match command:
        case commands.Report():
            return report(run, command)
        case commands.Begin(odds):
            return begin(run, odds)
        case commands.Declare(turn):
            return declare(run, turn)
        case commands.RecordFailedTurn(reason, paid):
            return [ModelFailed(reason, paid)]
        case commands.Reopen():
            return reopen(run)
        case commands.Import():
            return take_over(run, command)
        case core.Finish():
            return core.finish(run, command)


def begin(run: GuidedRun, odds: tuple[commands.Odds, ...]) -> list[Event]:
    if run.mode is Mode.ENFORCE and not run.allowed:
        raise Refused(
            "Empty catalog",
            f"'{run.definition.name}' has no action types, so `enforce` would allow nothing. "
            "Add some, or use `advise`.",
        )
    return recommend(run, odds)


def report(run: GuidedRun, did: commands.Report) -> list[Event]:
    core.require_open(run)
    if refusal := _departure(run, did.action_type, did.tool):
        return refusal
    closed = ActionClosed(
        did.action_type,
        did.result,
        did.evidence,
        did.note,
        cost=did.cost,
        duration_ms=did.duration_ms,
        tool=did.tool,
        retries=did.retries,
    )
    returned = [] if did.tool_result is None else [ToolReturned(did.tool_result)]
    events = [*returned, *_judge(run.recommended, did.action_type, True, run.source), closed]
    if did.is_done or did.action_type == DONE:
        return [*events, RunFinished(None)]
    return [*events, *recommend(evolve(run, closed), did.odds)]


def declare(run: GuidedRun, turn: ModelReplied) -> list[Event]:
    """Record a model's turn, even a refused one: it cost money, and the model remembers it."""
    core.require_open(run)
    if run.pending:
        raise Refused("Run is busy", "Another engine is in the middle of a turn of this run.")
    paid = Paid(turn.action_type, turn.cost, turn.duration_ms)
    return [turn, *_departure(run, turn.action_type, turn.tool, paid)]


def reopen(run: GuidedRun) -> list[Event]:
    if run.outcome == "abandoned":
        return [RunReopened(run.definition.name, run.tail)]
    core.require_open(run)
    return []


def take_over(run: GuidedRun, past: commands.Import) -> list[Event]:
    """Record imported steps, judged against the catalog's suggestions without enforcing them."""
    if run.finished and not past.steps:
        return core.finish(run, core.Finish(past.outcome)) if past.outcome else []
    catalog, last = run.definition, run.last
    events: list[Event] = [RunReopened(catalog.name, run.tail)] if run.finished else []
    for step in past.steps:
        events += _judge(catalog.suggested_after(last), step.action, False, "definition")
        events.append(
            ActionClosed(
                step.action, step.result, "observed", "", (), step.cost, step.duration_ms,
                step.tool, does=step.does, measured=step.measured,
            )
        )  # fmt: skip
        last = step.action
    return [*events, RunFinished(past.outcome)]


def _judge(recommended: tuple[str, ...], taken: str, shown: bool, source: Source) -> list[Event]:
    if not recommended:
        return []
    verdict = RecommendationFollowed if taken in recommended else RecommendationIgnored
    return [verdict(recommended, taken, shown, source)]


def _departure(run: GuidedRun, name: str, tool: str, paid: Paid | None = None) -> list[Event]:
    if run.mode is not Mode.ENFORCE:
        return []
    if name not in run.allowed:
        where = f"after '{run.last}'" if run.last else "at the start"
        message = f"'{name}' is not allowed {where}. Use one of: {_some(run.allowed)}."
        allowed = run.allowed[:MAX_NAMED]
        return [DepartureRefused("Action not allowed", message, name, allowed, paid)]
    known = run.definition.types.get(name)
    tools = tuple(known.tools) if known else ()
    if tool and tool not in tools:
        message = f"'{name}' may not use the tool '{tool}'. Its tools: {_some(tools) or 'none'}."
        return [DepartureRefused("Tool not allowed", message, tool, tools[:MAX_NAMED], paid)]
    return []


def _some(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
