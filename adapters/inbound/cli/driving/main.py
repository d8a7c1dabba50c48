"""Running `waypost run` for a playbook, and printing its final report."""

import shlex
import sys
from collections.abc import Mapping
from contextlib import closing
from functools import partial

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.cli.driving import gates
from waypost.adapters.inbound.cli.driving.lines import Lines
from waypost.adapters.inbound.cli.output import near, print_json, say, warn
from waypost.adapters.inbound.cli.stopping import cancelled_by_signals
from waypost.application.driving.drive import Terms
from waypost.application.driving.report import Report
from waypost.application.wording import money, one_line, several
from waypost.domain.workflow.moves.answering import is_question, options_of
from waypost.domain.workflow.progress import Visit

_ENDS = {"success": "succeeded", "failure": "failed", "abandoned": "was abandoned"}


def run_playbook(
    app: App,
    name: str,
    task: str,
    *,
    inputs: Mapping[str, str],
    jobs: int,
    worktree: bool,
    max_cost: float | None,
    wait: bool,
    resume: str | None,
    as_json: bool,
) -> bool:
    """Drive a playbook, and return whether the run ended as a success."""
    terms = terms_of(app, jobs, max_cost, wait)
    with cancelled_by_signals() as interrupted:
        run_id = resume or app.driving.start(name, task, inputs, terms.agent, worktree)
        with closing(_audience(app, as_json)) as audience:
            report = app.driving.drive(run_id, terms, audience, interrupted, bool(resume))
    if as_json:
        print_json(report)
        warn([report.message] if report.status in ("paused", "interrupted") else [])
    else:
        _show(app, report, max_cost)
    return report.success


def terms_of(app: App, jobs: int, max_cost: float | None, wait: bool = False) -> Terms:
    own = app.settings
    return Terms(
        own.agent, jobs, max_cost, wait, own.permissions, own.worktree.copy, own.worktree.setup,
        own.hook_details,
    )  # fmt: skip


def _audience(app: App, as_json: bool) -> Lines:
    is_watched = (sys.stderr if as_json else sys.stdout).isatty()
    can_ask = is_watched and sys.stdin is not None and sys.stdin.isatty()
    asker = partial(gates.ask, app, as_json) if can_ask else None
    if not is_watched:
        return Lines(as_json, asker)
    from waypost.adapters.inbound.cli.driving.live import LiveView

    return LiveView(as_json, asker)


def _show(app: App, report: Report, max_cost: float | None) -> None:
    run_id, spent = report.run_id, report.cost_usd
    run = app.workspace.runs.current(run_id).run
    state = {
        "finished": _ENDS.get(report.outcome or "", "has ended"),
        "waiting": "waits for a person",
        "paused": "is paused",
        "interrupted": "was interrupted",
    }[report.status]
    cost = "" if spent is None else f" It has cost {money(spent)}."
    say(f"\nRun {run_id} {state}.{cost}", "bold")
    if report.status == "paused":
        say(report.message)
    elif report.status == "finished" and report.message:
        say(one_line(report.message, 300))
    if report.unmerged:
        say(f"Unmerged work is kept in {several(len(report.unmerged), 'worktree')}:")
        say("\n".join(f"  {near(folder)}" for folder in report.unmerged))
    for key in report.waiting:
        _show_wait(
            run_id, run.active[key], f" --step {shlex.quote(key)}" * (len(report.waiting) > 1)
        )
    has_room = max_cost is not None and (spent or 0) < max_cost
    resume = f"waypost run --resume {run_id}" + (f" --max-cost {max_cost:g}" if has_room else "")
    if report.status != "finished":
        say(f"To go on: {resume}")
    elif report.outcome == "failure":
        say(f"To try again: waypost retry {run_id} && {resume}")
    if report.branch and report.success:
        say(f"To merge the work: git merge {shlex.quote(report.branch)}")
    elif report.branch:
        say(f"The work so far is on the branch {report.branch}")


def _show_wait(run_id: str, visit: Visit, which: str) -> None:
    key = visit.instance.key
    if is_question(visit):
        say(f"'{key}' asks: {one_line(visit.prompt, 300)}")
        if options := options_of(visit):
            say(f"The options are: {one_line(', '.join(options), 300)}")
        say(f"To answer '{key}': waypost answer {run_id} VALUE{which}")
    elif visit.capped:
        say(f"To allow '{key}' more rounds: waypost approve {run_id}{which} --diff")
    else:
        say(f"To review '{key}': waypost approve {run_id}{which} --diff")
