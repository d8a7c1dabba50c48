from __future__ import annotations

import sys
from collections.abc import Callable
from datetime import datetime
from shutil import get_terminal_size
from textwrap import fill
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.moments import start_of
from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import local, print_json, say, table, warn
from waypost.adapters.inbound.cli.success import HEADINGS, cells, sources, spending
from waypost.application.wording import duration, money, percent, several

if TYPE_CHECKING:
    from waypost.application.analytics.definition_stats import DefinitionStats, StepStats
    from waypost.application.analytics.findings.rules import Finding

MAX_STEPS = 60
ENDINGS = {"success": "succeeded", "failure": "failed", "abandoned": "abandoned"}


@click.command("stats")
@click.argument("definition", required=False)
@click.option("--by-version", is_flag=True, help="Compare success, rework, time and cost.")
@click.option(
    "--since", type=start_of, metavar="TIME", help="Such as 2026-03-31, or 14d for 14 days ago."
)
@json_option
@project_options
def command(
    definition: str | None, by_version: bool, since: datetime | None, as_json: bool
) -> None:
    """Show adherence, skips, time and cost for each step, with findings."""
    stats = opened().statistics.stats(definition, since)
    warn(stats.warnings)
    if as_json:
        print_json(stats)
    elif not stats.definitions:
        say("No runs yet.")
    else:
        for described in stats.definitions:
            show_versions(described) if by_version else show(described)


def show(stats: DefinitionStats) -> None:
    say(f"{stats.definition} ({stats.kind})", "bold")
    ends = [f"{n:,} {word}" for end, word in ENDINGS.items() if (n := stats.outcomes.get(end))]
    adherence = f"{percent(stats.adherence, stats.interval)} over {several(stats.eligible, 'move')}"
    outcomes = f" Outcomes: {', '.join(ends)}." if ends else ""
    cost = f"Cost: {money(stats.cost_usd)}."
    if stats.observed_only:
        say(f"Runs: {stats.runs:,}, observed outside any process.{outcomes} {cost}")
    else:
        say(f"Runs: {stats.runs:,}, {percent(stats.completion_rate)} completed.{outcomes}")
        say(
            f"Adherence: {adherence if stats.eligible else 'none, as nothing was recommended'}. "
            f"Skip rate: {percent(stats.skip_rate)}. {cost}"
        )
    for sentence in filter(None, [sources(stats), spending(stats)]):
        say(sentence)
    if stats.never_shown:
        say(f"{stats.never_shown:,} of those moves are imported: nothing was shown to the agent.")
    priced = stats.cost_usd is not None
    # time spent waiting for an outside program
    awaited = any(step.p95_wait_ms is not None for step in stats.steps)
    columns: dict[str, Callable[[StepStats], object]] = {
        "Step": lambda step: step.step,
        ">Done": lambda step: step.done,
        ">Failed": lambda step: step.failed or None,
        ">Success": lambda step: percent(step.success_rate) if awaited else None,
        ">Retries": lambda step: step.retries if awaited else step.retries or None,
        ">Skipped": lambda step: step.skipped or None,
        ">Claimed": lambda step: step.claimed or None,
        ">Observed": lambda step: step.observed or None,
        ">Verified": lambda step: step.verified or None,
        ">Followed": lambda step: percent(step.adherence),
        ">Median": lambda step: duration(step.median_ms),
        ">Left open": lambda step: step.left_open or None,
        ">Approval": lambda step: duration(step.median_approval_ms),
        ">Wait p95": lambda step: duration(step.p95_wait_ms),
        ">Try timeout_ms": lambda step: step.suggested_timeout_ms,
        ">Tokens": lambda step: (
            f"{n:,}" if (n := (step.input_tokens or 0) + (step.output_tokens or 0)) else None
        ),
        ">Cost": lambda step: money(step.cost_usd) if step.done and priced else None,
    }
    table(
        list(columns),
        [[cell(step) for cell in columns.values()] for step in stats.steps[:MAX_STEPS]],
    )
    if len(stats.steps) > MAX_STEPS:
        say(f"{len(stats.steps) - MAX_STEPS:,} more steps are in --json.", "dim")
    say()
    if stats.findings and len(stats.by_version) > 1:
        say(f"Findings about version {stats.current_version}, the current one:\n", "dim")
    for finding in stats.findings:
        _show_finding(finding)


def show_versions(stats: DefinitionStats) -> None:
    from waypost.application.analytics.results import NO_PROOF

    say(f"{stats.definition} ({stats.kind})", "bold")
    table(
        ["Version", "Digest", "First run", ">Runs", *HEADINGS],
        [
            (
                f"{each.version}{' (current)' * (each.version == stats.current_version)}",
                each.digest[:8], local(each.first_at)[:10], each.runs, *cells(each),
            )
            for each in stats.by_version
        ],
    )  # fmt: skip
    say(f"{NO_PROOF}\n", "dim")


def _show_finding(finding: Finding) -> None:
    width = min(get_terminal_size().columns, 100) if sys.stdout.isatty() else 1_000
    edit = f" ({finding.edit})" if finding.edit else ""
    say(f"* {' '.join(finding.headline.split())}: {finding.figure} {finding.measure}", "bold")
    for text in (finding.evidence, f"Try: {finding.suggestion}{edit}"):
        say(fill(text, width, initial_indent="  ", subsequent_indent="  "))
    say()
