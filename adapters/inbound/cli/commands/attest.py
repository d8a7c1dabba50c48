from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.answering import show
from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import near, print_json, say, warn
from waypost.application.wording import harmless, one_line
from waypost.domain.core.errors import Refused

if TYPE_CHECKING:
    from waypost.adapters.bootstrap import App

MAX_NAMED = 20


@click.command("attest")
@click.argument("run")
@click.option("--markdown", is_flag=True, help="Also print a summary for a pull request.")
@click.option("--refresh", is_flag=True, help="First repeat its kept checks and its last gate.")
@click.option("--sign", "key", metavar="KEY", type=click.Path(), help="Sign with this SSH key.")
@click.option("--with-notes", is_flag=True, help="Include the task, the inputs and all notes.")
@json_option
@project_options
def command(
    run: str, markdown: bool, refresh: bool, key: str | None, with_notes: bool, as_json: bool
) -> None:
    """Write a finished run's attestation, to be committed with the code."""
    from waypost.application.evidence import summary

    if markdown and as_json:
        raise click.UsageError("Give either --markdown or --json.")
    if refresh:  # naming the run is permission to repeat the commands that it ran before
        click.get_current_context().meta["flags"]["allow_verify"] = True
    app = opened()
    attested = app.attestations.attest(_refreshed(app, run) if refresh else run, key, with_notes)
    warn(attested.warnings)
    if as_json:
        return print_json(attested)
    lines = [f"Wrote {near(attested.path)}{' and its signature' * attested.signed}."]
    if untracked := attested.statement.predicate.untracked:
        lines.append("The run's files include these, which git did not track. Commit them too:")
        lines += [f"  {one_line(path, 300)}" for path in untracked[:MAX_NAMED]]
        lines += [f"  and {len(untracked) - MAX_NAMED:,} more"] * (len(untracked) > MAX_NAMED)
    click.echo(harmless("\n".join(lines)), err=markdown)
    return say(summary.markdown(attested.statement)) if markdown else None


def _refreshed(app: App, run_id: str) -> str:
    from waypost.application.evidence.refreshing import Refresher

    refresher = Refresher(app.workspace, app.caller, app.project.scheduler)
    while not (update := refresher.refresh(run_id)).run.finished:
        linked = update.run_id
        if not sys.stdin.isatty():
            raise Refused(
                "Waiting for a person",
                f"The refresh, run {linked}, waits for a person. Run `waypost approve {linked}`, "
                "then this command again.",
                run_id=linked,
            )
        pending = app.approvals.pending(linked)
        show(app, pending, err=True)
        click.confirm("Approve?", abort=True, err=True)
        app.approvals.answer(pending, via="terminal")
    if update.run.outcome != "success":
        message = (
            f"The refresh, run {update.run_id}, failed. Mend the files, then refresh again. "
            f"{update.run.reason}"
        )
        raise Refused("Refresh failed", message, run_id=update.run_id)
    return update.run_id
