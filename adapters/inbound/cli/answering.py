"""What `approve`, `reject` and `answer` share: showing the pending request, and asking."""

from __future__ import annotations

import shutil
import sys
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import opened
from waypost.adapters.inbound.cli.output import print_json, say
from waypost.application.wording import harmless, in_quotes, one_line
from waypost.domain.core.errors import Refused

if TYPE_CHECKING:
    from waypost.adapters.bootstrap import App
    from waypost.application.approvals.pending import Pending
    from waypost.domain.core.events import Answered


step_option = click.option(
    "--step", metavar="ID", help="Which step, if several are waiting. In a loop: `code[2]`."
)
diff_option = click.option("--diff", is_flag=True, help="Page through the patch first.")
yes_option = click.option(
    "--yes", is_flag=True, help="Do not ask. The log records that nobody was asked."
)


def answer(
    run: str | None,
    step: str | None,
    yes: bool,
    as_json: bool,
    approved: bool = True,
    reason: str | None = "",
    value: str | None = None,
    diff: bool = False,
) -> None:
    app = opened()
    pending = app.approvals.pending(run or _the_one_waiting(app), step)
    if reason is None and not pending.options:
        raise click.UsageError("Missing option '--reason'.")
    show(app, pending, diff, err=as_json)
    verb = "Approve" if approved else "Reject"
    if not yes:
        confirm(f"{verb}?" if value is None else f"Answer {harmless(in_quotes(value))}?")
    via: Answered = "flag" if yes else "terminal"
    decision = app.approvals.answer(pending, approved, reason or "", via, value=value)
    if as_json:
        print_json(decision)
    elif decision.stale:
        say("The files changed while you read, so your answer is recorded as stale.", "yellow")
    else:
        ended = pending.why == "cap" and not approved
        then = "The run has ended as a failure" if ended else how_to_go_on(app, pending.run_id)
        if pending.refreshes and not ended:
            again = f"Now run `waypost attest {pending.refreshes} --refresh` again"
            then = again if approved else "The refresh has failed"
        did = "Answered" if value is not None else "Approved" if approved else "Rejected"
        say(f"{did}. {then}.", "bold")


def how_to_go_on(app: App, run_id: str) -> str:
    if app.workspace.runs.current(run_id).run.driven:
        return f"Unless its driver is waiting, go on with `waypost run --resume {run_id}`"
    return "Tell the agent to go on"


def show(app: App, pending: Pending, diff: bool = False, err: bool = False) -> None:
    """Show a pending request. The patch comes first, so that the question stays on the screen."""
    from waypost.application.approvals.screen import screen

    if diff and (patch := app.approvals.patch(pending)):
        lines = (_coloured(harmless(line)) + "\n" for line in patch.removesuffix("\n").split("\n"))
        click.echo("".join(lines), err=True) if err else click.echo_via_pager(lines)
    click.echo(screen(pending, shutil.get_terminal_size().columns), err=err)


def _coloured(line: str) -> str:
    colour = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
    return click.style(line, fg=colour, bold=line.startswith("diff ") or None)


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to ask on. Pass --yes, which is recorded.")
    click.confirm(question, abort=True, err=True)


def _the_one_waiting(app: App) -> str:
    waiting = [r for r in app.runs.listing(open_only=True).runs if r.waiting_for == "approval"]
    if not waiting:
        raise Refused("Nothing to approve", "No run is waiting for a person.")
    if len(waiting) > 1:
        lines = [
            one_line(f"{run.run_id[:8]} {run.definition} at '{run.current_step}' {run.task}")
            for run in waiting
        ]
        raise click.UsageError(harmless("\n  ".join(["Name the RUN. Waiting:", *lines])))
    return waiting[0].run_id
