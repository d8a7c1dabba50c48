"""What `approve` and `reject` share: show the person what waits, and ask."""

import sys

import click

from waypost.adapters.cli.options import opened
from waypost.adapters.cli.output import print_json, say
from waypost.application.wording import harmless


def answer(run: str, approved: bool, reason: str, yes: bool, as_json: bool) -> None:
    approvals = opened().approvals
    pending = approvals.pending(run)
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
