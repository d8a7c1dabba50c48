"""What a model is told of the open runs when its session starts or is compacted."""

from datetime import datetime

import msgspec

from waypost.application.runs.open_runs import OpenRuns
from waypost.projections.runs.summary import RunSummary

MAX_RUNS = 10
MAX_CHARACTERS = 200
"""The limit for a task or a name. With MAX_RUNS, it keeps under Claude Code's limit of 10,000."""


def brief(own: RunSummary | None, runs: OpenRuns, actor: str, now: datetime) -> str | None:
    latest = [run for some in runs.by_actor(actor) for run in some.latest(MAX_RUNS + 1)]
    others = [run for run in latest if own is None or run.run_id != own.run_id]
    lines = []
    if own:
        lines += [
            "This session is on a waypost run. Call get_status with its run_id for the step's "
            "prompt and the notes so far, then go on with it.",
            _line(own, actor, now),
        ]
    if others:
        lines.append(
            f"{'Other' if own else 'These'} waypost runs are open, perhaps in other sessions. "
            "If the person asks for one of these tasks, resume it by calling get_status with its "
            "run_id. Otherwise leave them alone."
        )
        lines += [_line(run, actor, now) for run in others[:MAX_RUNS]]
    if (more := len(runs) - bool(own) - MAX_RUNS) > 0:
        lines.append(f"And {more:,} more, which get_status lists.")
    return "\n".join(lines) or None


def quoted(text: str, most: int = MAX_CHARACTERS) -> str:
    """Quote another person's text on one line, so that the model reads it as data."""
    words = " ".join("".join(c if c.isprintable() else " " for c in text[: most + 1]).split())
    return msgspec.json.encode(words[:most] + "…" * (len(text) > most)).decode()


def _line(run: RunSummary, actor: str, now: datetime) -> str:
    facts = [f"run_id {run.run_id}: {run.kind} {quoted(run.definition, 60)}"]
    if run.task:
        facts.append(f"task {quoted(run.task)}")
    if len(active := run.visits.active_steps) > 1:
        more = f" and {len(active) - 2:,} more" if len(active) > 2 else ""
        facts.append(f"at steps {', '.join(quoted(key, 35) for key in active[:2])}{more}")
    elif step := next(iter(active), run.last_step):
        facts.append(f"{'at' if run.step else 'after'} step {quoted(step, 80)}")
    else:
        facts.append("before its first step")
    if run.waiting_for:
        facts.append(f"waiting for {quoted(run.waiting_for, 40)}")
    elif (status := run.status(now)) != "running":
        facts.append(status)
    if run.actor != actor:
        facts.append(f"started by {quoted(run.actor, 40)}")
    return f"- {', '.join(facts)}"
