from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.moments import end_of
from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import local, print_json, say, table
from waypost.application.wording import one_line

if TYPE_CHECKING:
    from waypost.application.runs.replay import Replay

MAX_STEPS = 60


@click.command("replay")
@click.argument("run")
@click.option("--to", type=click.IntRange(1), metavar="VERSION", help="Stop after this event.")
@click.option("--at", type=end_of, metavar="TIME", help="Such as '2026-03-31 14:30', or 2h (ago).")
@json_option
@project_options
def command(run: str, to: int | None, at: datetime | None, as_json: bool) -> None:
    """Show a run's state at any version or time, computed from the log."""
    from waypost.application.runs.replay import replay

    if to and at:
        raise click.UsageError("Give either --to or --at.")
    app = opened()
    state = replay(app.workspace, app.runs.replay(run, to, at))
    if as_json:
        print_json(state)
    else:
        show(state)


def show(state: Replay) -> None:
    from waypost.domain.code import in_words

    status = f"waiting: {state.waiting_for}" if state.waiting_for else state.status
    outcome = f" ({state.outcome})" if state.outcome else ""
    say(f"{state.definition} {state.run_id} at version {state.version}: {status}{outcome}", "bold")
    facts = {
        "Task": one_line(state.task, 200),
        "Started": f"{local(state.started_at)} by {state.actor}, under {state.mode}",
        "As of": local(state.last_at),
        "Pinned": f"version {state.digest[:8]} of the {state.kind}",
        "Code": in_words(state.code) if state.code else "",
    }
    say("\n".join(f"{label + ':':9}{text}" for label, text in facts.items() if text) + "\n")
    # For a long definition, leave out the steps that the run has not reached.
    many = len(state.steps) > MAX_STEPS
    shown = [step for step in state.steps if step.state or not many][-MAX_STEPS:]
    rows = [
        (s.step, s.stage, s.state, s.evidence, s.times or None, one_line(s.note)) for s in shown
    ]
    table(["Step", "Stage", "State", "Evidence", ">Times", "Note"], rows)
    if many:
        say(f"{len(state.steps) - len(shown):,} more steps are in --json.", "dim")
