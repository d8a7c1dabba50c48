"""The tools that serve every kind of run."""

import json
from functools import partial

from msgspec.structs import replace
from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp import history, prompt_parts
from waypost.adapters.inbound.mcp.replies import MAX_CHARACTERS, as_printed
from waypost.adapters.inbound.mcp.tool import Arguments, Call, Present, RequestId, Tool, Toolset
from waypost.application.runs.replies import RunStatus
from waypost.application.wording import several
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.vocabulary import Outcome

MAX_PRIORS = 25


class GetStatus(Arguments):
    run_id: str | None = Field(None, description="Leave out for all open runs.")
    part: int | None = Field(None, ge=1, description="Which part of a long prompt.")
    step: str | None = None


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
        description="Recent steps, oldest first; 'step:failed' if it failed. Omit for the start.",
    )


def get_status(at_start: Present, call: Call, given: GetStatus) -> object:
    if given.part:
        return _part_of_prompt(call.app, given.run_id, given.step, given.part)
    report = call.app.runs.status(given.run_id)
    report = replace(report, runs=[_with_first_part(run) for run in report.runs])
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


def _with_first_part(run: RunStatus) -> RunStatus:
    if run.kind != "playbook" or len(as_printed(run.prompt).decode()) < MAX_CHARACTERS - 2_000:
        return run
    first, *rest = prompt_parts.split(run.prompt)
    way = prompt_parts.way_to(2, 1 + len(rest), run.run_id, run.details.get("instance"))
    return replace(run, prompt=first, details=run.details | {"message": way})


def _part_of_prompt(app: App, run_id: str | None, step: str | None, part: int) -> object:
    if not run_id:
        raise InvalidInput("Invalid arguments", "Give the run_id whose prompt you are reading.")
    parts = prompt_parts.split(app.playbooks.prompt(run_id, step))
    if part > len(parts):
        raise InvalidInput("No such part", f"The prompt has {several(len(parts), 'part')}.")
    (run,) = app.runs.status(run_id).runs
    run = replace(
        run, task="", prompt=parts[part - 1], details={}, notes=[], completed=[], skipped=[],
        skip_reasons={}, active_steps=run.active_steps[:10],
        next_call=None if step else run.next_call,
    )  # fmt: skip
    message = "That is the whole prompt. Do the step now."
    if part < len(parts):
        message = prompt_parts.way_to(part + 1, len(parts), run.run_id, step)
    return {"runs": [run], "other_runs": [], "message": message, "part": part, "parts": len(parts)}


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
