"""The tools that serve every kind of run."""

import json
from functools import partial

from msgspec.structs import replace
from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp import history
from waypost.adapters.inbound.mcp.tool import Arguments, Call, Present, RequestId, Tool, Toolset
from waypost.domain.core.vocabulary import Outcome

MAX_PRIORS = 25


class GetStatus(Arguments):
    run_id: str | None = Field(None, description="Leave out for all open runs.")


class FinishRun(Arguments):
    run_id: str
    outcome: Outcome
    reason: str = ""
    request_id: RequestId = None


class GetAdherence(Arguments):
    run_id: str | None = None
    definition: str | None = None


class GetPriors(Arguments):
    definition: str
    after: list[str] = Field(
        [],
        description="Recent steps, oldest first; 'step:failed' for a failed one. None: the start.",
    )


def get_status(at_start: Present, call: Call, given: GetStatus) -> object:
    report = call.app.runs.status(given.run_id)
    if given.run_id:
        return history.brief(report)
    found = call.app.workspace.library.survey().found.values()
    if new := [each.definition.name for each in found if not at_start.serves(each.definition)]:
        advice = (
            f" The tools for {json.dumps(new[:5], ensure_ascii=False)} are newer than this "
            "server's list. Ask the person to restart the server."
        )
        report = replace(report, message=report.message + advice)
    return history.brief(report)


def get_priors(call: Call, given: GetPriors) -> object:
    forecast = call.app.priors(given.definition, given.after)
    rest = len(forecast.next) - MAX_PRIORS
    return {
        "next": forecast.next[:MAX_PRIORS],
        "warnings": forecast.warnings,
        "message": "This is what usually comes next, which need not be what is best."
        + (f" {rest:,} less likely steps are left out." if rest > 0 else ""),
    }


def toolset(app: App, present: Present) -> Toolset:
    return Toolset(
        [
            Tool(
                "get_status",
                "Open runs, each with its task, notes, unfinished step and next call. "
                "Call it first in a new conversation, or when you have lost your place.",
                GetStatus,
                partial(get_status, present),
                read_only=True,
            ),
            Tool(
                "finish_run",
                "Record how a run turned out, or end one early.",
                FinishRun,
                lambda call, given: call.app.runs.finish(**dict(given)),
            ),
            Tool(
                "get_adherence",
                "How often recommendations were followed, with step counts, transitions and cost: "
                "for a run, a definition, or everything.",
                GetAdherence,
                lambda call, given: call.app.statistics.adherence(**dict(given)),
                read_only=True,
            ),
            Tool(
                "get_priors",
                "What usually comes next in a definition's runs, with 90% intervals.",
                GetPriors,
                get_priors,
                read_only=True,
            ),
        ],
        "Waypost keeps you on this project's processes and records each step. Before starting work "
        "that one of them covers, call get_status: a run may already be open.",
    )
