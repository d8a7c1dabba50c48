"""Asking the person at the driver's terminal about a gate."""

import os
import select
import sys
from collections.abc import Callable

import click

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.cli.answering import show
from waypost.adapters.inbound.cli.output import say_error, warn
from waypost.application.approvals.pending import Pending
from waypost.application.wording import harmless
from waypost.domain.core.errors import InvalidInput, Refused

LOOK_EVERY_SECONDS = 0.25
MAX_LINE = 65_536


class _Later(Exception):
    """The person gave no answer, or it is no longer needed."""


def ask(app: App, err: bool, run_id: str, instance: str, still_waits: Callable[[], bool]) -> bool:
    """Ask, and return whether the run can continue. An empty line never answers a gate."""

    def read(question: str) -> str:
        click.echo(harmless(question), nl=False, err=True)
        while sys.platform != "win32" and not select.select([0], [], [], LOOK_EVERY_SECONDS)[0]:
            if not still_waits():
                click.echo(err=True)
                raise _Later
        if not (line := os.read(0, MAX_LINE)):  # a terminal gives one line at a time
            click.echo(err=True)
            raise _Later
        return line.decode(errors="replace").strip()

    try:
        pending = app.approvals.pending(run_id, instance)
        click.echo(err=err)
        show(app, pending, err=err)
        while not _answered(app, pending, read, err):
            pass
    except (_Later, Refused):
        return not still_waits()
    return True


def _answered(app: App, pending: Pending, read: Callable[[str], str], err: bool) -> bool:
    if pending.asks:
        typed = read("Your answer (/diff shows the patch, /later leaves the run waiting): ")
        choice = typed.lower()[1:] if typed.lower() in ("/diff", "/later") else ""
    else:
        typed, choice = "", read("Approve? [y]es, [n]o, [d]iff, [l]ater: ").lower()
    if choice in ("l", "later"):
        raise _Later
    if choice in ("d", "diff"):
        show(app, pending, diff=True, err=err)
    if not (choice in ("y", "yes", "n", "no") or (typed and not choice)):
        return False
    approved = choice not in ("n", "no")
    reason = "" if approved else read("Why? ")
    try:
        decision = app.approvals.answer(pending, approved, reason, "terminal", value=typed or None)
    except InvalidInput as error:
        say_error(error.message)
        return False
    warn(["The files changed while you read, so your answer is stale."] * decision.stale)
    return True
