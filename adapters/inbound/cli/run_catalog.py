"""`waypost run CATALOG --task TEXT`: the engine, from the shell."""

import asyncio

import click

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.cli.output import print_json, say, warn
from waypost.adapters.outbound.llm.api import ApiProvider
from waypost.adapters.outbound.llm.claude import ClaudeProvider
from waypost.application.guidance.conversation import Conversation
from waypost.application.guidance.provider import Provider
from waypost.application.guidance.trace import Trace, trace_of
from waypost.application.wording import money, one_line, percent, several
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.vocabulary import Mode
from waypost.domain.guided.catalog import Catalog
from waypost.domain.guided.events import ModelReplied


def run_catalog(
    app: App,
    name: str,
    task: str,
    *,
    provider: str,
    model: str | None,
    max_turns: int,
    resume: str | None,
    as_json: bool,
) -> bool:
    """Run a catalog, and return whether the model said that it was done."""
    workspace = app.workspace
    if resume:
        run_id, catalog = app.guidance.guided(resume)
        if catalog.name != name:
            raise InvalidInput("Wrong run", f"Run {run_id} is of '{catalog.name}', not '{name}'.")
        llm = _provider(app, provider, model, workspace.runs.current(run_id).run.mode)
    else:
        if not task.strip():
            raise click.UsageError("A catalog needs --task TEXT, or --resume RUN.")
        mode = workspace.mode_for(workspace.definition(name, "catalog", Catalog))
        llm = _provider(app, provider, model, mode)
        run_id = app.guidance.start(name, task).run_id
    conversation = Conversation(workspace, app.guidance, run_id, {})
    going_on = f"To go on: waypost run {name} --resume {run_id}"
    try:
        asyncio.run(conversation.carry_on(llm, max_turns, None if as_json else _show_turn))
    except KeyboardInterrupt:
        warn([f"Interrupted. {going_on}"])
        raise
    trace = trace_of(workspace, run_id)
    _show(trace, as_json)
    if not trace.done:
        warn([f"Not done after {max_turns:,} turns. {going_on}"])
    return trace.done


def _provider(app: App, provider: str, model: str | None, mode: Mode) -> Provider:
    if provider == "claude":
        # Waypost cannot limit the program's own tools to a type's list, so `enforce` turns them
        # off.
        own_tools = mode is not Mode.ENFORCE
        claude = ClaudeProvider(model or "haiku", own_tools=own_tools, cwd=app.project.folder)
        claude.locate()
        return claude
    if not model:
        raise click.UsageError("--provider api needs --model, such as openai:gpt-5.")
    return ApiProvider(model)


def _show_turn(turn: ModelReplied) -> None:
    say(f"[{turn.action_type}] {one_line(turn.response or turn.thinking)}", "dim")


def _show(trace: Trace, as_json: bool) -> None:
    answer = trace.steps[-1].response if trace.done and trace.steps else None
    adherence, cost = trace.measures.adherence, trace.cost.total_cost_usd
    if as_json:
        summary = {"run_id": trace.run_id, "success": trace.done, "response": answer}
        print_json(summary | {"adherence": adherence, "cost": trace.cost, "steps": trace.steps})
        return
    if answer:
        say(f"\n{answer}\n")
    say(
        f"Run {trace.run_id}: {several(len(trace.steps), 'step')}, "
        f"adherence {percent(adherence)}, cost {money(cost)}.",
        "bold",
    )
