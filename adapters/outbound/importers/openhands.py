"""OpenHands' trajectories: a list of actions and of the observations that they cause."""

from collections.abc import Iterable
from typing import Any

from waypost.adapters.outbound.importers.messages import digest
from waypost.adapters.outbound.importers.source import (
    Format,
    Source,
    Value,
    amount_at,
    dig,
    exited_badly,
    text_at,
)
from waypost.adapters.outbound.importers.steps import Steps, call_of
from waypost.adapters.outbound.importers.times import moment
from waypost.application.guidance.past import PastRun
from waypost.domain.core.events import Cost

_NO_STEP = ("system", "recall", "change_agent_state", "condensation", "null")


def claims(record: dict[str, Any]) -> bool:
    is_event = "source" in record and "role" not in record
    return is_event and "args" in record and isinstance(record.get("action"), str)


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    found, opening, spent = Steps(source), "", 0.0
    for line, event in values:
        at, action = moment(source, line, dig(event, "timestamp")), text_at(event, "action")
        opening = opening or digest((dig(event, "timestamp"), dig(event, "args")))
        if action and action not in _NO_STEP and event.get("source") == "agent":
            tool = text_at(event, "tool_call_metadata", "function_name") or action
            call = call_of(source, action, text_at(event, "id"), event.get("args"))
            call.tool = tool
            so_far = amount_at(event, "llm_metrics", "accumulated_cost") or 0.0
            cost = Cost(so_far - spent) if so_far > spent else None
            spent = max(spent, so_far)
            found.add_turn(line, [] if action == "message" else [call], at, cost)
        elif observation := text_at(event, "observation"):
            extras = event.get("extras")
            bad = exited_badly(extras, "metadata", "exit_code") or exited_badly(extras, "exit_code")
            found.add_result(text_at(event, "cause"), observation == "error" or bad, at)
        else:
            source.passed_over["events that are no action of the agent"] += 1
    return found.runs(1, f"{source.path.stem[:150]}-{opening}")


FORMAT = Format("OpenHands", claims, read)
