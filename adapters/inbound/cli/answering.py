"""What `approve` and `reject` share: show the person what waits, and ask."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import opened
from waypost.adapters.inbound.cli.output import print_json, say
from waypost.application.wording import harmless, one_line
from waypost.domain.core.errors import Refused

if TYPE_CHECKING:
    from waypost.adapters.bootstrap import App


def answer(run: str | None, approved: bool, reason: str, yes: bool, as_json: bool) -> None:
    app = opened()
    approvals = app.approvals
    pending = approvals.pending(run or _the_one_waiting(app, yes))
    shown = {
        "Run": f"{pending.run_id} ({pending.definition})",
        "Task": pending.task,
        "Step": f"{pending.step}: {pending.prompt}",
        "Note": pending.note,
        "Check": pending.check,
    }
    lines = [f"{label + ':':7}{text}" for label, text in shown.items() if text]
    click.echo(harmless("\n".join([*lines, "", pending.question])), err=as_json)
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("There is no terminal to ask on. Pass --yes, which is recorded.")
        click.confirm("Approve?" if approved else "Reject?", abort=True, err=True)
    decision = approvals.answer(pending, approved, reason, "flag" if yes else "terminal")
    if as_json:
        print_json(decision)
    else:
        ended = pending.why == "cap" and not approved
        then = "The run has ended as a failure" if ended else "Tell the agent to go on"
        say(f"{'Approved' if approved else 'Rejected'}. {then}.", "bold")


def _the_one_waiting(app: App, yes: bool) -> str:
    """Only a person who is shown the run may leave it unnamed."""
    waiting = [r for r in app.runs.listing(open_only=True).runs if r.waiting_for == "approval"]
    if not waiting:
        raise Refused("Nothing to approve", "No run is waiting for a person.")
    if len(waiting) > 1 or yes:
        lines = [
            one_line(f"{run.run_id[:8]} {run.definition} at '{run.current_step}' {run.task}")
            for run in waiting
        ]
        raise click.UsageError(harmless("\n  ".join(["Name the RUN. Waiting:", *lines])))
    return waiting[0].run_id
