"""A summary of how an import read its files, so that a misreading is visible."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from waypost.adapters.outbound.importers.source import Source, printable
from waypost.application.guidance.past import RESPOND, PastRun

TABLES = ("CSV", "XES")


class Understood(Struct):
    """The summary of all the files that have one format and the same columns."""

    format: str
    files: int
    runs: int
    steps: int
    tool_calls: int
    failed: int
    first_at: datetime | None
    last_at: datetime | None
    cost_usd: float | None
    unpriced: int
    """Steps with tokens of a model whose price is unknown."""
    columns: dict[str, str]
    passed_over: dict[str, int]


def understood(found: Mapping[Source, Sequence[PastRun]]) -> list[Understood]:
    groups: dict[tuple[object, ...], list[Source]] = {}
    for source in found:
        if source.format:
            groups.setdefault((source.format, *source.columns.items()), []).append(source)
    return [_of(group, [run for s in group for run in found[s]]) for group in groups.values()]


def _of(sources: list[Source], runs: list[PastRun]) -> Understood:
    steps = [step for run in runs for step in run.steps]
    costs = [step.cost.usd for step in steps if step.cost]
    passed_over = sum((source.passed_over for source in sources), Counter[str]())
    return Understood(
        sources[0].format,
        len(sources),
        len({run.source for run in runs}),
        len(steps),
        sum(step.action != RESPOND for step in steps),
        sum(step.result == "failed" for step in steps),
        min((min(run.times) for run in runs if run.times), default=None),
        max((max(run.times) for run in runs if run.times), default=None),
        sum(filter(None, costs)) if costs.count(None) < len(costs) else None,
        costs.count(None),
        sources[0].columns,
        {printable(what): count for what, count in passed_over.items()},
    )


def doubt(source: Source, runs: Sequence[PastRun]) -> None:
    """Warn about a file that yielded less than its user is likely to expect."""
    if source.spans and any(span.call for span in source.spans) and not runs:
        return  # its spans are in a run that began in another file
    if not runs:
        others = source.passed_over["spans that are no tool call"]
        why = f" Spans were read ({others:,}), and none is a tool span." if others else ""
        if not source.passed_over["sessions of other projects"]:
            source.warn(f"No action was found.{why}")
        return
    if source.format not in TABLES and all(s.action == RESPOND for r in runs for s in r.steps):
        source.warn(f"No tool call was found, so every step is '{RESPOND}'.")
    is_left_out = source.options.columns.get("timestamp", "").lower() == "none"
    if is_left_out or any(run.times for run in runs):
        return
    if source.format in TABLES and "timestamp" not in source.columns:
        source.warn(
            "No time column was found, so steps keep the file's order and are dated now. "
            "Name one with --timestamp-column, or give it 'none'."
        )
    else:
        source.warn("The file does not date every step, so its runs are dated now.")
