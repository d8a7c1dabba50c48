from __future__ import annotations

import re
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from waypost.adapters.inbound.cli.options import (
    bridge_options,
    for_a_person,
    json_option,
    notify_meanwhile,
    opened,
    project_options,
    setting,
)

if TYPE_CHECKING:
    from waypost.adapters.bootstrap import App
    from waypost.domain.routine.events import Choice

_FLAGS = {
    "routine": ("start_step", "max_loops", "in_doubt"),
    "catalog": ("task", "provider", "model", "max_turns"),
    "playbook": ("task", "inputs", "agent", "jobs", "worktree", "max_cost", "wait"),
}


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for name, sign, value in (pair.partition("=") for pair in given):
        if not (name and sign) or name in pairs:
            raise click.BadParameter(f"'{name}' needs to be given once, as NAME=VALUE.")
        pairs[name] = value
    return pairs


def _dollars(text: str) -> float:
    if not re.fullmatch(r"\$?(\d{1,9}\.?\d*|\.\d+)", text):
        raise ValueError(f"'{text}' is no amount. Write it as 5 or 0.50.")
    return float(text.removeprefix("$"))


@click.command("run")
@click.argument("name", required=False, default="")
@click.option("--resume", "--run-id", metavar="RUN", help="Continue a run that stopped.")
@click.option("--task", default="", help="Playbook or catalog: the work to do.")
@click.option(
    "--input",
    "inputs",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_pairs,
    help="Playbook: an input, as text or JSON. Repeatable.",
)
@setting("--agent", metavar="NAME", help="Playbook: claude, codex, gemini, opencode or your own.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 100),
    metavar="N",
    default=4,
    help="Playbook: the most agents and commands at once. Default: 4.",
)
@click.option("--worktree", is_flag=True, help="Playbook: work on a new branch, in a worktree.")
@click.option(
    "--max-cost",
    type=_dollars,
    metavar="USD",
    help="Playbook: start no further step once the run has cost this.",
)
@click.option("--wait", is_flag=True, help="Playbook: stay until a gate is answered elsewhere.")
@click.option("--start-step", metavar="STEP", help="Routine: begin at this id or position.")
@click.option(
    "--max-loops",
    type=click.IntRange(1, 10**12),
    metavar="N",
    default=1,
    help="Routine: the most passes. Default: 1.",
)
@click.option(
    "--in-doubt",
    type=click.Choice(["resend", "skip"], case_sensitive=False),
    help="Routine: what to do with a command that a crash left in doubt.",
)
@click.option(
    "--provider",
    type=click.Choice(["claude", "api"]),
    default="claude",
    help="Catalog: the claude program (default) or an API model.",
)
@click.option("--model", help="Catalog: the model's name.")
@click.option(
    "--max-turns",
    type=click.IntRange(1),
    metavar="N",
    default=20,
    help="Catalog: the most turns. Default: 20.",
)
@json_option
@bridge_options
@project_options
@for_a_person
def command(
    name: str,
    resume: str | None,
    start_step: str | None,
    max_loops: int,
    in_doubt: Choice | None,
    task: str,
    inputs: dict[str, str],
    jobs: int,
    worktree: bool,
    max_cost: float | None,
    wait: bool,
    provider: str,
    model: str | None,
    max_turns: int,
    as_json: bool,
) -> None:
    """Drive agents through a playbook, run a routine, or have a model work through a catalog."""
    if not (name or resume):
        raise click.UsageError("Give a NAME, or --resume RUN.")
    app = opened(create=True, needs_definitions=True)
    runs = app.workspace.runs
    found = runs.definition_of(runs.resolve(resume)) if resume else app.workspace.library.get(name)
    kind = found.kind if found else _kind_meant(app, task)
    _check_flags(found.name if found else name, kind)
    notify_meanwhile(app)
    if kind == "playbook":
        from waypost.adapters.inbound.cli.driving.main import run_playbook

        if resume:
            _check_resume(app, resume, name, task, inputs, worktree)
        success = run_playbook(
            app,
            name,
            task,
            inputs=inputs,
            jobs=jobs,
            worktree=worktree,
            max_cost=max_cost,
            wait=wait,
            resume=resume,
            as_json=as_json,
        )
    elif kind == "catalog":
        from waypost.adapters.inbound.cli.run_catalog import run_catalog

        success = run_catalog(
            app,
            found.name if found and not name else name,
            task,
            provider=provider,
            model=model,
            max_turns=max_turns,
            resume=resume,
            as_json=as_json,
        )
    else:
        from waypost.adapters.inbound.cli.run_routine import run_routine

        success = run_routine(
            app,
            name,
            start_step=start_step,
            max_loops=max_loops,
            in_doubt=in_doubt,
            resume=resume,
            as_json=as_json,
        )
    if not success:
        raise click.exceptions.Exit(1)


def _given(flag: str) -> bool:
    return click.get_current_context().get_parameter_source(flag) is ParameterSource.COMMANDLINE


def _kind_meant(app: App, task: str) -> str:
    """Guess from the flags which kind an unknown name was, so the error can list that kind."""
    kinds = {found.definition.kind for found in app.workspace.library.survey().found.values()}
    fitting = [
        kind
        for kind, flags in _FLAGS.items()
        if all(flag in flags for others in _FLAGS.values() for flag in others if _given(flag))
    ]
    if "playbook" in fitting and ("playbook" in kinds or not kinds or len(fitting) == 1):
        return "playbook"
    return "catalog" if task else "routine"


def _check_flags(name: str, kind: str) -> None:
    if kind not in _FLAGS:
        way = f"Try `waypost chat {name}`" if kind == "dialogue" else "An agent follows it over MCP"
        raise click.UsageError(
            f"'{name}' is a {kind}. This command runs playbooks, routines and catalogs. {way}."
        )
    for other, flags in _FLAGS.items():
        for flag in flags:
            if flag not in _FLAGS[kind] and _given(flag):
                written = flag.replace("_", "-").replace("inputs", "input")
                what = "catalog or a playbook" if flag == "task" else other
                raise click.UsageError(f"--{written} is only for a {what}.")


def _check_resume(
    app: App, resume: str, name: str, task: str, inputs: dict[str, str], worktree: bool
) -> None:
    runs = app.workspace.runs
    run = runs.current(runs.resolve_as(resume, "playbook", name or None)).run
    if task not in ("", run.task) or inputs or (worktree and not run.branch):
        raise click.UsageError("A run keeps the --task, --input and --worktree that it began with.")
